"""This module is the entry point of ``fairplay``. It registers and runs the subcommands."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from fairplay.cli.commands import (
    backups,
    cases,
    connections,
    deciding,
    demo,
    erase,
    evaluate,
    explain,
    flags,
    frames,
    importing,
    labels,
    notebooks,
    periods,
    quarantine,
    ratings,
    replay,
    review,
    scan,
    selfcheck,
    serve,
    simulate,
    staff,
    user,
    voids,
)
from fairplay.cli.exits import describe_failure
from fairplay.cli.groups import CommandGroup
from fairplay.cli.output import note

app = typer.Typer(
    name="fairplay",
    cls=CommandGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Plain help prints in a third of the time.
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command("scan")(scan.scan)
app.command("flags")(flags.flags)
app.command("explain")(explain.explain)
app.command("connections")(connections.connections)
app.command("review")(review.review)
app.command("cases")(cases.cases)
app.command("decide")(deciding.decide)
app.command("export")(cases.export)
app.add_typer(labels.label, name="label")
app.command("seating")(labels.seating)
app.command("report")(periods.report)
app.command("ratings")(ratings.ratings)
app.command("history")(ratings.history)
app.command("import")(importing.import_records)
app.command("quarantine")(quarantine.quarantine)
app.command("void")(voids.void)
app.command("reinstate")(voids.reinstate)
app.command("voids")(voids.voids)
app.command("replay")(replay.replay)
app.command("erase")(erase.erase)
app.command("serve")(serve.serve)
app.add_typer(user.user, name="user")
app.add_typer(staff.token, name="token")
app.add_typer(staff.staff, name="staff")
app.command("backup")(backups.backup)
app.command("restore")(backups.restore)
app.command("frames")(frames.frames)
app.command("notebooks")(notebooks.notebooks)
app.command("selfcheck")(selfcheck.selfcheck)
app.command("demo")(demo.demo)
app.command("evaluate")(evaluate.evaluate)
app.command("simulate")(simulate.simulate)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fairplay {version('fairplay')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Replay stored Seotda games, rate the players, and find and explain collusion.

    FAIRPLAY_HOME is the folder for the database and caches (default: ~/.fairplay).
    FAIRPLAY_DATABASE_URL names another database, and FAIRPLAY_CONFIG a TOML settings file.
    Every setting also has a variable, such as FAIRPLAY_SITE_TIME_ZONE.

    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some records were invalid.
    """


def main() -> None:
    """Run the command that the process was started with, and exit with its status."""
    # The garbage collector would otherwise take a quarter of a small command's time, while the
    # libraries load and again at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run_command(sys.argv[1:])
    if status == 1:
        # Python flushes standard output again as it exits, and would report the same full disk
        # or closed pipe a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def run_command(args: list[str]) -> int:
    """Run one command and return its exit status.

    A failure with a known cause is printed as one line. Any other exception is raised.
    """
    try:
        try:
            app(args, prog_name="fairplay")
        finally:
            sys.stdout.flush()
    except SystemExit as ending:
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # A reader such as `head` has closed the pipe because it has enough.
        return 1
    except Exception as error:
        message = describe_failure(error)
        if message is None:
            raise
        note(f"error: {message}")
        return 1
    return 0
