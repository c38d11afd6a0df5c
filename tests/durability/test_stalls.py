"""The service beside a writer that has stalled, a reader that stays, or a read-only server."""

import asyncio
import json
import re
from contextlib import contextmanager

import httpx
import psycopg
from anyio.to_thread import current_default_thread_limiter
from sqlalchemy import make_url

from fairplay.core.settings import Environment, ServiceSettings, Settings
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.access.users import add_user
from fairplay.store.database import reading, writing
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from tests.support import import_records, results_table
from tests.web.console.harness import PASSWORD, now

IP = "198.51.100.77"


class Served:
    """The application in this process, so that a test can see its threads. An admin calls it."""

    def __init__(self, workspace) -> None:
        self.workspace, self.db = workspace, workspace.db
        import_records(workspace, [results_table("t0", [{"account": "ann", "ip": IP}, "bo"])])
        token = create_token(self.db, "root", Role.ADMIN, by=OPERATOR, now=now())
        add_user(self.db, "root", Role.ADMIN, PASSWORD, by=OPERATOR, now=now())
        self.client = httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(workspace)),
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {token}"},
            cookies={"fairplay": sign_in(self.db, "root", PASSWORD, "", now())},
        )

    def send(self, number):
        return self.client.post("/api/v1/tables", content=json.dumps(results_table(f"t{number}")))

    async def reads(self):
        paths = "/healthz", "/api/v1/actions", "/console/"
        answers = [await self.client.get(path) for path in paths]
        answers.append(await self.client.post("/api/v1/address-checks", json={"seats": []}))
        return [answer.status_code for answer in answers]


@contextmanager
def served(tmp_path, url, wait):
    settings = Settings(service=ServiceSettings(lock_timeout_seconds=wait))
    with open_workspace(Environment(tmp_path / "home", url, settings), wait=wait) as workspace:
        yield Served(workspace)


def is_unavailable(answer, code="database"):
    return (answer.status_code, answer.json()["code"]) == (503, code)


def test_readers_are_answered_while_more_writers_wait_than_there_are_threads(
    tmp_path, database_url
):
    async def trial(site):
        threads = current_default_thread_limiter()
        with writing(site.db):
            posts = [asyncio.create_task(site.send(n)) for n in range(1, 61)]
            assert threads.total_tokens < len(posts)
            for _ in range(2):
                assert await site.reads() == [200] * 4
            assert not any(post.done() for post in posts)
        assert [(await post).json()["stored"] for post in posts] == [1] * 60

    with served(tmp_path, database_url, wait=60) as site:
        asyncio.run(trial(site))


def test_writers_behind_a_stalled_one_are_told_to_send_again(tmp_path, database_url):
    async def trial(site):
        with writing(site.db):
            assert all(map(is_unavailable, await asyncio.gather(*map(site.send, range(1, 31)))))
        assert (await site.send(1)).json()["stored"] == 1

    with served(tmp_path, database_url, wait=0.1) as site:
        asyncio.run(trial(site))


def test_a_read_only_server_is_read_and_shows_no_address_without_an_audit(tmp_path, postgres_url):
    async def trial(site):
        assert await site.reads() == [200] * 4
        assert is_unavailable(await site.send(1))
        assert is_unavailable(await site.client.get("/api/v1/tables/t0"))
        token = re.search('name="csrf" value="(.+?)"', (await site.client.get("/console/")).text)[1]
        refused = await site.client.post("/console/seen", data={"csrf": token})
        assert refused.status_code == 503 and "read-only" in refused.text

    with served(tmp_path, postgres_url, wait=60) as site:
        with psycopg.connect(postgres_url) as admin:
            name = make_url(postgres_url).database
            admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        site.db.dispose()
        asyncio.run(trial(site))


def test_an_erasure_beside_an_open_reader_is_not_called_done(tmp_path):
    def is_in_a_file():
        return any(IP.encode() in path.read_bytes() for path in tmp_path.glob("home/*.db*"))

    async def trial(site):
        def erase():
            return site.client.post("/api/v1/erasures", json={"account": "ann"})

        with reading(site.db) as tx:
            tx.exec_driver_sql("SELECT * FROM origins").all()
            erasure, sent = asyncio.create_task(erase()), 0
            while not erasure.done():
                sent += 1
                assert (await site.send(sent)).status_code == 200
            assert is_unavailable(await erasure, "erasure_unfinished")
        assert is_in_a_file()
        entries = (await site.client.get("/api/v1/audit")).json()["items"]
        assert [e["details"]["seats"] for e in entries if e["action"] == "erasure"] == [1]
        assert (await erase()).status_code == 200
        assert not is_in_a_file()

    with served(tmp_path, None, wait=2) as site:
        asyncio.run(trial(site))
