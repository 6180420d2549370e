"""Telling the user what a long run is doing. A short one prints nothing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 3.0


@contextmanager
def compiling(shown: bool) -> Iterator[None]:
    """Say why the wait is long, if it is."""
    message = "Compiling this kind of model. Later fits will be quicker."
    timer = threading.Timer(QUIET_SECONDS, print, [message], {"file": sys.stderr, "flush": True})
    if shown:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def sampling(total: int, label: str, shown: bool) -> Iterator[Callable[[int | None], None]]:
    """Yield a function that takes the number of draws done, or None if that is not known."""
    began = time.monotonic()
    updates: list[Callable[[int | None], None]] = []
    with ExitStack() as stack:

        def report(done: int | None) -> None:
            if shown and not updates and time.monotonic() - began > QUIET_SECONDS:
                updates.append(stack.enter_context(_bar(total, label)))
            for update in updates:
                update(done)

        yield report
        for update in updates:
            update(total)


@contextmanager
def _bar(total: int, label: str) -> Iterator[Callable[[int | None], None]]:
    from rich.console import Console
    from rich.progress import Progress

    # In a notebook rich would need ipywidgets, whereas plain terminal output works there too.
    console = Console(
        stderr=True, force_jupyter=False, force_terminal="ipykernel" in sys.modules or None
    )
    if not console.is_terminal:
        console.print(f"{label}: {total:,} draws...")
    with Progress(console=console, redirect_stdout=False, redirect_stderr=False) as bar:
        # With no total the bar only shows that work is going on.
        task = bar.add_task(label, total=None)
        yield lambda done: bar.update(task, completed=done, total=None if done is None else total)
