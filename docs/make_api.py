"""Rewrites the listing in api.md from the code: python -m docs.make_api"""

import importlib
import inspect
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
MARK = "<!-- The rest is written by make_api.py. -->\n"
MODULES = [
    "structlearn",
    *(f"structlearn.{name}" for name in ("features", "metrics", "schemes", "formats", "files")),
    *(f"structlearn.{name}" for name in ("graphs", "pointclouds", "feedback", "testing")),
]
INTERNAL = {"check", "from_saved", "made", "new_encoder", "origin", "to_saved"}
INTERNAL |= {"columns_in", "refuse_labels"}


def _call(name, function):
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _summary(thing):
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split()).replace("``", "`")


def _methods(cls):
    """Ours, and not those that scikit-learn adds."""
    # An estimator has a method only if its kind of output allows it.
    holder = cls
    if hasattr(cls, "__structlearn_task__"):
        holder = object.__new__(cls)
        holder.loss, holder.solver = "log", "auto"
    for name in dir(cls):
        if name.startswith("_") or name in INTERNAL:
            continue
        attribute = inspect.getattr_static(cls, name)
        function = getattr(attribute, "__wrapped__", attribute)
        is_ours = inspect.isfunction(function) and function.__module__.startswith("structlearn")
        if is_ours and hasattr(holder, name):
            yield name, function


def _entry(name, thing, listed):
    """A method's arguments are given only where they differ from the last of that name."""
    methods = _methods(thing) if inspect.isclass(thing) else []
    calls = {own: _call(own, function) for own, function in methods}
    shown = [own if listed.get(own) == call else call for own, call in calls.items()]
    listed |= calls
    text = f"\n`{_call(name, thing)}`\\\n{_summary(thing)}\n"
    return text + (f"Methods: {', '.join(f'`{call}`' for call in shown)}.\n" if shown else "")


def page():
    text, listed = PAGE.read_text("utf-8").split(MARK)[0] + MARK, {}
    for module in map(importlib.import_module, MODULES):
        text += f"\n## `{module.__name__}`\n"
        text += "".join(_entry(name, getattr(module, name), listed) for name in module.__all__)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
