"""GET requests take turns, and no request can keep the others waiting."""

import asyncio

import pytest

from fairplay.web import admission
from fairplay.web.admission import ReadersInTurn

PATIENCE_SECONDS = 30  # Only a request that would wait for ever takes this long.


@pytest.fixture
def endless_turns(monkeypatch):
    monkeypatch.setattr(admission, "_TURN_SECONDS", 3600)


async def ignore(part):
    pass


async def call(app, path, method="GET", send=ignore):
    async with asyncio.timeout(PATIENCE_SECONDS):
        await app({"type": "http", "method": method, "path": path}, None, send)


def run_together(*calls):
    async def together():
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(together())


def test_readers_run_one_after_another_in_order_even_if_one_fails(endless_turns):
    steps, failure = [], RuntimeError()

    async def answer(scope, receive, send):
        steps.append(scope["path"])
        await asyncio.sleep(0)
        steps.append(scope["path"])
        if scope["path"] == "b":
            raise failure
        await send({})
        await send({})

    app = ReadersInTurn(answer)
    assert run_together(*(call(app, path) for path in "abcd")) == [None, failure, None, None]
    assert "".join(steps) == "aabbccdd"


def test_a_slow_reader_lets_the_next_one_pass():
    passed = asyncio.Event()

    async def answer(scope, receive, send):
        await passed.wait() if scope["path"] == "slow" else passed.set()

    app = ReadersInTurn(answer)
    assert run_together(call(app, "slow"), call(app, "quick")) == [None, None]


def test_a_client_that_does_not_take_its_answer_holds_up_nobody(endless_turns):
    passed = asyncio.Event()

    async def answer(scope, receive, send):
        await send({}) if scope["path"] == "slow" else passed.set()

    app = ReadersInTurn(answer)
    slow = call(app, "slow", send=lambda part: passed.wait())
    assert run_together(slow, call(app, "quick")) == [None, None]


def test_the_seating_check_and_other_posts_wait_for_no_reader(endless_turns):
    passed = asyncio.Event()

    async def answer(scope, receive, send):
        await passed.wait() if scope["method"] == "GET" else passed.set()

    app = ReadersInTurn(answer)
    assert run_together(call(app, "page"), call(app, "check", "POST")) == [None, None]
