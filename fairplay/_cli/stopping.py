"""Ending a long command on Ctrl-C or SIGTERM."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from fairplay._cli.output import note


class _Terminated(KeyboardInterrupt):
    """Libraries and our own clean-up already know what to do on an interrupt."""


@contextmanager
def stoppable(what_remains: str) -> Iterator[None]:
    """On either signal, unwind, say what remains, and exit with the shell's status for it."""

    def terminate(number: int, frame: object) -> None:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as stop:
        note(f"Interrupted. {what_remains}")
        number = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
        raise typer.Exit(128 + number) from None
    finally:
        signal.signal(signal.SIGTERM, before)
