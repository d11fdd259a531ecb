"""Holds Ctrl-C and SIGTERM back during work that must not be cut short."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[None]:
    """LLVM calls back into Python, and a KeyboardInterrupt raised there is printed and lost."""
    with _deferred(signal.SIGINT), _deferred(signal.SIGTERM):
        yield


@contextlib.contextmanager
def _deferred(number: int) -> Iterator[None]:
    handler = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    heard = []
    signal.signal(number, lambda *arguments: heard.append(arguments))
    try:
        yield
    finally:
        signal.signal(number, handler)
    if heard:
        handler(*heard[0])
