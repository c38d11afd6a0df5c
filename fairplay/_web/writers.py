"""Keeping threads for readers. A request that waits for the database's write lock holds one."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from sqlalchemy import exc

_AT_ONCE = 12  # For the API, and as many for the console, of Starlette's 40 threads.


class Writers:
    """Admits a few requests that may write. The others wait without a thread."""

    def __init__(self, wait: float) -> None:
        self._wait, self._places = wait, asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[None]:
        """Read the body first, or slow senders would fill the places."""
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
