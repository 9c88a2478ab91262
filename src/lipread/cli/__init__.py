"""The `lipread` command. Each command imports what it needs, so that the rest stay quick."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import lipread
from lipread.cli import data, learning, models, papers, reading, talking
from lipread.cli.console import say
from lipread.errors import LipreadError
from lipread.scratch import remove_own_scratch

INTERRUPTED = 130

app = typer.Typer(
    help="Read speech from silent video of a face.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
COMMANDS: tuple[Callable[..., None], ...] = (
    *(reading.demo, reading.read, talking.live, reading.app, reading.voice),
    *(learning.teach, learning.phrases, learning.train, learning.script),
    *(data.label, data.evaluate, data.download, data.cache),
)
for command in COMMANDS:
    app.command()(command)
app.add_typer(models.app, name="models")
app.add_typer(papers.app, name="paper")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lipread {lipread.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Our matrices are small, and idle BLAS threads spin on the cores that decode video.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # After Ctrl-C the pool's tracker frees its locks, as it is meant to, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Being told to stop, or losing the terminal, cleans up as Ctrl-C does.
    for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        try:
            app(prog_name="lipread")
        finally:
            sys.stdout.flush()
    except SystemExit as leaving:
        if leaving.code != INTERRUPTED:
            raise
        _leave_now(INTERRUPTED)
    except BrokenPipeError:
        _leave_now(1)
    except LipreadError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
        _leave_now(1)


def _leave_now(status: int) -> None:
    """Python would wait for threads that are part of the way through a long video, and flush a broken output again."""
    from multiprocessing import active_children

    for worker in active_children():
        worker.terminate()
    remove_own_scratch()
    os._exit(status)
