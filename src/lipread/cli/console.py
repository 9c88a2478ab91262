"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from lipread.parallel import Progress

QUIET_FOR_S = 1.0
LOG_EVERY_S = 20.0


def say(message: str) -> None:
    # File names can hold anything, and must not steer the terminal.
    print("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr, flush=True)


def say_each(notes: Iterable[object]) -> None:
    for note in notes:
        say(str(note))


def exit_if(failed: object) -> None:
    if failed:
        raise typer.Exit(1)


@contextmanager
def progress(description: str) -> Iterator["Progress"]:
    """A bar with the time left on a terminal, and now and then a line in a log. Quick work shows neither."""
    with ExitStack() as stack:
        began = logged = time.monotonic()
        first: float | None = None
        bar = None

        def show(done: float, total: float) -> None:
            nonlocal bar, logged, first
            now = time.monotonic()
            first = done if first is None else first
            if now - began < QUIET_FOR_S:
                return
            if sys.stderr.isatty():
                if bar is None:
                    from rich.console import Console
                    from rich.progress import Progress as Bar

                    bar = stack.enter_context(
                        Bar(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
                    )
                    bar.add_task(description, total=None)
                bar.update(bar.task_ids[0], completed=done, total=total or None)
            elif now - logged > LOG_EVERY_S and first < done <= total:
                logged = now
                say(f"{description}: {done / total:.0%}, {(now - began) * (total - done) / (done - first):.0f} s left")

        yield show
