"""Holding back Ctrl-C while libraries load, since they cannot recover from being half loaded."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_WAITING = (
    "Stopping as soon as the libraries have loaded and compiled. "
    "To stop now, interrupt again, and then restart Python before the next fit."
)


@contextmanager
def deferred() -> Iterator[None]:
    """A first Ctrl-C takes effect when the block ends, and a second at once."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    waiting = False

    def hold(number: int, frame: FrameType | None) -> None:
        nonlocal waiting
        waiting = not waiting
        if waiting:
            print(_WAITING, file=sys.stderr, flush=True)
        else:
            usual(number, frame)

    if getattr(usual, "__code__", None) is hold.__code__:
        # An outer block is already holding it back.
        yield
        return
    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if waiting:
            usual(signal.SIGINT, None)
