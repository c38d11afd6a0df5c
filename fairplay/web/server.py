"""Running the service: the application under uvicorn, and the schedule beside it."""

import logging
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from fairplay.core.errors import FairplayError
from fairplay.core.logs import start_logging
from fairplay.core.settings import Environment
from fairplay.pipeline.schedule.scheduler import running_schedule
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app

_GRACE_SECONDS = 20


def run_service(
    environment: Environment, host: str, port: int, on_ready: Callable[[int], object] = bool
) -> None:
    """Serve until a signal says to stop. ``on_ready`` is told the port."""
    wait = environment.settings.service.lock_timeout_seconds
    with open_workspace(environment, wait=wait) as workspace, _listen(host, port) as listener:
        start_logging()
        config = uvicorn.Config(
            create_app(workspace),
            log_config=None,
            access_log=False,  # It would hold clients' addresses.
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        # uvicorn raises the signal again when it has stopped; the schedule must get to stop too.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with running_schedule(environment, workspace):
            port = listener.getsockname()[1]
            logging.getLogger("fairplay.web").info("listening", extra={"fields": {"port": port}})
            on_ready(port)
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or "that is not a host name"
        raise FairplayError(f"cannot listen on {host}, port {port}: {why}") from None
    # Connections inherit this. Without it each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
