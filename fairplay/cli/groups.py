"""This module makes groups of commands, whose help lists each command's whole first sentence."""

import sys
from typing import Any

import typer
from typer.core import TyperGroup


class CommandGroup(TyperGroup):
    """Typer's own group cuts each summary off at the end of the line. This one wraps it."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (name, each.get_short_help_str(sys.maxsize)) for name, each in self.commands.items()
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(cls=CommandGroup, no_args_is_help=True, help=summary)
