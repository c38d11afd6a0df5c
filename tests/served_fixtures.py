"""Fixtures for the tests that talk to a running service."""

from collections.abc import Iterator
from contextlib import nullcontext

import pytest

from tests.pipeline.receiver import receiving
from tests.postgres import empty_database
from tests.served import Cast, Service, command_in, serving_in_process

_SETTINGS = """
nightly.enabled = false
service.max_tables_mib = 2
moderation.reports_per_day = 5
"""


@pytest.fixture(scope="module")
def serve():
    """How `service` is run. A file whose tests need a real server overrides this with `serving`."""
    return serving_in_process


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def service(request, tmp_path_factory, serve) -> Iterator[Service]:
    """One service on each kind of database, which the tests of a file share.

    A scan rates and examines the games of every earlier test, so sharing it more widely is slower.
    """
    database = nullcontext()
    if request.param == "postgresql":
        server, template = map(request.getfixturevalue, ("postgres_server", "postgres_template"))
        database = empty_database(server, template)
    with database as url:
        with serve(command_in(tmp_path_factory.mktemp("service"), url, _SETTINGS)) as running:
            yield running
        assert [line for line in running.logged() if line["level"] == "error"] == []


@pytest.fixture
def cast() -> Cast:
    return Cast()


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with receiving() as running:
        yield running
