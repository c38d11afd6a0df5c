"""The OpenAPI document, against the reader of records and a client generated from it."""

import importlib
import json
import os
import subprocess
import sys
from copy import deepcopy
from datetime import UTC, datetime
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from fairplay.records.checking import replay_record
from fairplay.records.fields import read_record
from fairplay.records.record import InvalidRecordError
from tests.served import command_in, serving
from tests.support import ROUND, minute

_HEADING = {"table_id": "t", "started_at": minute(0), "ended_at": minute(9)}
_HEADING |= {"game": "seotda", "rated": True}
_ORIGIN = {"name": "보라", "ip": "192.0.2.1", "device": "d1", "identity": "i1"}
_PLAYED = [
    {"account": "ann", "rank": 2, "final_chips": 44} | _ORIGIN,
    {"account": "bo", "rank": 1},
]
_EVENTS = ["0 ante 6", "1 ante 6", "0 deal 2Y 6T", "1 deal 9Y 9T", "1 win 12"]
# A record of each form, with every field.
FULL = {
    "ResultsRecord": _HEADING | {"seats": [{"account": "ann", "rank": 2} | _ORIGIN, _PLAYED[1]]},
    "RuleBookRecord": _HEADING
    | {"seats": _PLAYED, "rules": {"chips": 50, "ante": 1, "rounds": 1}, "rounds": [list(ROUND)]},
    "LoggedRecord": _HEADING
    | {
        "seats": _PLAYED,
        "cash": True,
        "rounds": [
            {"variant": "two-card", "stacks": [50, 50], "events": _EVENTS, "opening_bet": 1}
        ],
    },
}
ABSENT = object()
VALUES = [
    *(ABSENT, None, True, -1, 0, 1, 1.5, 10**9, 10**9 + 1, 10**15, 10**15 + 1),
    *("", "x" * 512, "x" * 513, "other", "three-card-pick", minute(5), [], [1], {}),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = command_in(tmp_path_factory.mktemp("openapi"), None, "nightly.enabled = false")
    with serving(command) as running:
        yield running


@pytest.fixture(scope="module")
def document(server):
    return server.client.get("/openapi.json").json()


@pytest.fixture(scope="module")
def body(document):
    return document["paths"]["/api/v1/tables"]["post"]["requestBody"]["content"]["application/json"]


@pytest.fixture(scope="module")
def fits(document, body):
    schema = body["schema"] | {"components": document["components"]}
    validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
    return lambda record: validator.is_valid([record])


def paths_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield (key,)
            yield from ((key, *path) for path in paths_in(value[key]))


def changed(record, path, value):
    record = deepcopy(record)
    parent = reduce(getitem, path[:-1], record)
    if value is ABSENT:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return record


@pytest.mark.slow
@pytest.mark.parametrize("form", FULL)
def test_the_schema_and_the_reader_take_the_same_values(fits, form):
    """A schema cannot replay, so what fits it may still be refused for its moves."""
    assert fits(FULL[form])
    assert not replay_record(read_record(FULL[form], UTC)).error
    disputed = []
    for path in paths_in(FULL[form]):
        for value in VALUES:
            record = changed(FULL[form], path, value)
            try:
                read = read_record(record, UTC)
            except InvalidRecordError:
                agreed = not fits(record)
            else:
                agreed = fits(record) or read.warnings or replay_record(read).error
            if not agreed:
                disputed.append((path, value))
    assert disputed == []


@pytest.mark.parametrize(("form", "most"), [("RuleBookRecord", 6), ("LoggedRecord", 10)])
def test_the_schema_seats_as_many_as_the_engine(fits, form, most):
    for count in (most, most + 1):
        record = FULL[form] | {"seats": [{"account": number} for number in range(count)]}
        refusal = replay_record(read_record(record, UTC)).error
        assert fits(record) == (f"seats, not {count}" not in refusal.reason) == (count == most)


def test_the_schema_names_every_field_that_the_reader_looks_at(document):
    asked = set()

    class Watched(dict):
        def get(self, key, default=None):
            asked.add(key)
            return super().get(key, default)

    for record in FULL.values():
        read_record(json.loads(json.dumps(record), object_hook=Watched), UTC)
    schemas = document["components"]["schemas"]
    parts = (*FULL, "RankedSeat", "PlayedSeat", "RecordRules", "RecordRound")
    described = {key for part in parts for key in schemas[part]["properties"]}
    assert asked == described
    assert described == {path[-1] for each in FULL.values() for path in paths_in(each)} - {0}


def test_the_example_is_a_valid_table(server, body, fits):
    assert all(map(fits, body["example"]))
    assert server.request("server", "POST", "/tables", json=body["example"]).json()["stored"] == 1


@pytest.mark.slow
def test_a_generated_client_has_every_route_and_sends_tables(
    server, document, tmp_path, monkeypatch
):
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    scripts = Path(sys.executable).parent  # The generator looks for ruff on the path.
    generate = [scripts / "openapi-python-client", "generate", "--fail-on-warning"]
    generate += ["--path", "openapi.json", "--meta", "none", "--output-path", "fairplay_client"]
    env = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(generate, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    monkeypatch.syspath_prepend(tmp_path)
    routes = {
        path.stem: importlib.import_module(f"fairplay_client.api.{path.parent.name}.{path.stem}")
        for path in tmp_path.glob("fairplay_client/api/*/[!_]*.py")
    }
    described = [route for methods in document["paths"].values() for route in methods.values()]
    assert set(routes) == {route["operationId"] for route in described}

    package, models = map(importlib.import_module, ("fairplay_client", "fairplay_client.models"))
    logged = models.LoggedRecord(
        table_id="logged",
        ended_at=datetime(2026, 3, 1, tzinfo=UTC),
        cash=True,
        seats=[models.PlayedSeat("ann", final_chips=44), models.PlayedSeat(7)],
        rounds=[models.RecordRound(models.RecordRoundVariant("two-card"), [50, 50], _EVENTS)],
    )
    others = [getattr(models, form).from_dict(FULL[form] | {"table_id": form}) for form in FULL]
    others[-1].seats[0].final_chips = 45
    with package.AuthenticatedClient(
        str(server.client.base_url), token=server.tokens["server"], httpx_args={"trust_env": False}
    ) as client:
        receipt = routes["send_tables"].sync(client=client, body=[logged, *others])
        assert (receipt.stored, receipt.quarantined) == (3, 1)
        assert "final_chips 45" in receipt.problems[0].reason
        table = routes["read_table"].sync("logged", client=client)
        assert [(seat.account, seat.rank) for seat in table.seats] == [("ann", 2), ("7", 1)]
        assert routes["read_table"].sync("RuleBookRecord", client=client).rules.chips == 50
        assert routes["list_cases"].sync(client=client).status == 403
