from rich.progress import Progress

from structlearn import _progress
from structlearn.cli.progress import show_progress


def test_a_bar_joins_the_live_line_of_training(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(_progress, "_PATIENCE", -1.0)
    displays, token = [], _progress.SHOWS_BARS.set(True)
    monkeypatch.setattr(Progress, "start", lambda self: displays.append(self))
    with show_progress():
        with _progress.progress_bar("Computing vectors", 4) as advance:
            advance(1)
            [display] = displays
            assert [x.description for x in display.tasks] == ["starting", "Computing vectors, 25%"]
        assert len(display.tasks) == 1
    _progress.SHOWS_BARS.reset(token)
