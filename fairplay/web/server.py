"""This module runs the service: the web application under uvicorn, and the background jobs."""

import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn

from fairplay.core.errors import FairplayError
from fairplay.core.logs import start_logging
from fairplay.core.settings import Environment
from fairplay.moderation.access.token_uses import SAVE_SECONDS
from fairplay.pipeline.schedule.scheduler import repeating, running_schedule
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app

_GRACE_SECONDS = 20  # When the service stops, requests have this long to finish.


def run_service(
    environment: Environment, host: str, port: int, on_ready: Callable[[int], object] = bool
) -> None:
    """Serve until SIGINT or SIGTERM arrives. ``on_ready`` is called with the port."""
    wait = environment.settings.service.lock_timeout_seconds
    with open_workspace(environment, wait=wait) as workspace, _listen(host, port) as listener:
        start_logging()
        app = create_app(workspace)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # The access log would hold clients' addresses.
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        # When uvicorn has stopped, it raises the signal again. This handler turns that into an
        # exception, so that the background jobs are stopped in good order too.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with ExitStack() as jobs:
            jobs.enter_context(running_schedule(environment, workspace))
            jobs.callback(app.state.token_uses.save)
            jobs.enter_context(repeating([(SAVE_SECONDS, lambda now: app.state.token_uses.save())]))
            port = listener.getsockname()[1]
            logging.getLogger("fairplay.web").info("listening", extra={"fields": {"port": port}})
            on_ready(port)
            # A full garbage collection stops every request, so it skips what is loaded by now.
            gc.freeze()
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or "that is not a host name"
        raise FairplayError(f"cannot listen on {host}, port {port}: {why}") from None
    # Connections inherit this option. Without it, each answer on a kept-alive connection is delayed
    # by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
