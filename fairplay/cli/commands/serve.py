"""``fairplay serve`` runs the console, the API and the nightly schedule."""

import sys
from typing import Annotated

import typer

from fairplay.cli.output import note


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
) -> None:
    """Run the console, the API and the nightly scans.

    It speaks plain HTTP; to reach it from other machines, put a proxy with TLS in front.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.web.server import run_service

    def announce(bound_port: int) -> None:
        if sys.stderr.isatty():  # Anywhere else, standard error holds only the log's JSON lines.
            address = f"[{host}]" if ":" in host else host
            note(f"The console is at http://{address}:{bound_port}/. Press Ctrl-C to stop.")

    run_service(load_environment(), host, port, announce)
