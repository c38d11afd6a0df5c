"""This module decides how many requests run at once."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from fastapi import Request
from sqlalchemy import exc
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Nearly every page is ready within this many seconds. One that is not stops holding up the others.
_TURN_SECONDS = 0.05


class ReadersInTurn:
    """Answers quick GET requests one after another, which on SQLite takes far less CPU time.

    SQLite's driver gives up Python's interpreter lock for each row that it reads. Threads that read
    at once therefore spend most of their time in handing that lock to each other.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._turn = app, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET":
            await self._app(scope, receive, send)
            return
        await self._turn.acquire()
        with ExitStack() as turn:
            turn.callback(self._turn.release)
            timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, turn.close)
            turn.callback(timer.cancel)

            async def send_after_turn(part: Message) -> None:
                turn.close()  # A slow client holds up nobody.
                await send(part)

            await self._app(scope, receive, send_after_turn)


# The API and the console each admit this many writers, out of Starlette's 40 threads.
_AT_ONCE = 12


class Writers:
    """Limits how many requests that may write run at once. The others wait without a thread.

    A request that waits for the database's write lock holds a thread while it waits. Without this
    limit, such requests could leave no thread for the readers.
    """

    def __init__(self, wait: float) -> None:
        self._wait, self._places = wait, asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[None]:
        """Wait until this request may run.

        The caller must have read the body already. Otherwise slow senders could use up the limit.
        """
        if request.method == "GET" or inspect.iscoroutinefunction(request.scope["endpoint"]):
            yield
            return
        try:
            async with asyncio.timeout(self._wait):
                await self._places.acquire()
        except TimeoutError:
            raise exc.TimeoutError("too many requests are waiting to write") from None
        try:
            yield
        finally:
            self._places.release()
