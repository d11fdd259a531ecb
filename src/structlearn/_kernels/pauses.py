"""Lets a long kernel hear Ctrl-C, by calling into Python now and then."""

# mypy: disable-error-code="empty-body"
import math
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any

from llvmlite import binding, ir

from structlearn._kernels.callbacks import call_back, callback_address
from structlearn._kernels.compiling import CallbackError, inlined, kernel
from structlearn._kernels.instructions import Emitter, instruction

_BETWEEN_PAUSES = 1 << 26
"""Operations: a few hundredths of a second."""
EXP = 16
"""The operations that an exponential or a cache miss is worth."""
_SYMBOL = "structlearn_listener"

_this_thread = threading.local()


def stop_when(cancelled: threading.Event) -> None:
    """Once it is set, this thread's kernels raise `CancelledError` at their next pause."""
    _this_thread.cancelled = cancelled


def _listen(*_: Any) -> float:
    """In the main thread, entering any Python function runs the handlers of pending signals."""
    cancelled = getattr(_this_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError
    return 0.0


def heeding_interrupts(function: Callable[[], Any]) -> Any:
    """For a library's code, which never pauses. If interrupted, it is left to finish alone."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()  # Exit would wait for an executor's thread.
    while not wait([future], timeout=0.05).done:
        _listen()
    return future.result()


# Cached code outlives any address, so it asks the linker for this one.
binding.add_symbol(_SYMBOL, callback_address(_listen))


def _symbol_address(e: Emitter) -> Any:
    module = e.builder.module
    symbol = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, ir.IntType(8), _SYMBOL)
    return e.builder.ptrtoint(symbol, ir.IntType(64))


@instruction(_symbol_address)
def _listener() -> int: ...


@kernel
def _call_listener() -> None:
    if math.isnan(call_back(_listener(), _listener(), 0, 0, 0)):
        raise CallbackError


@inlined
def pause(step: int, operations: int) -> None:
    """Call it at each step of a loop, with about the cost of a step. Short loops never pause."""
    if (step * operations & _BETWEEN_PAUSES - 1) + operations >= _BETWEEN_PAUSES:
        _call_listener()
