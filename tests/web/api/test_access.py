import gzip
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from fairplay.core.settings import PrivacySettings
from fairplay.moderation.operations.erasure import erase_expired
from fairplay.web.api.guard import guarded_router
from tests.served import CALLED, serving
from tests.support import broken_table, json_lines

ROLES = ("server", "analyst", "moderator", "admin")
# Who may use each route, besides an admin. A new route fails the matrix until it is added here.
ALLOWED = {
    "server": "POST /tables, POST /address-checks, POST /reports, POST /appeals, GET /actions,"
    " POST /voids, POST /reinstatements",
    "server analyst moderator": "GET /ratings, GET /tables/*, GET /voids",
    "analyst moderator": "GET /flags, GET /cases, GET /cases/*, GET /reports, GET /accounts/*,"
    " GET /account-audits/*, GET /connections/*, GET /aliases/*,"
    " GET /table-reviews/*,"
    " GET /rating-history/*, GET /scans, GET /scans/*, GET /quarantine, GET /quarantine/causes,"
    " GET /cases/*/export, GET /labels, GET /week, GET /period-report, GET /metrics",
    "moderator": "POST /cases, POST /cases/*/claim, POST /cases/*/release, POST /cases/*/comments,"
    " POST /cases/*/preview, POST /cases/*/decision, POST /cases/*/reversal, GET /audit,"
    " POST /different-people, GET /appeals, POST /appeals/*/judgement, POST /appeals/*/preview,"
    " POST /cases/*/reversal/preview, POST /labels, POST /labels/*/lift",
    "": "POST /origin-searches, POST /scans, POST /erasures, POST /quarantine/discards",
}


@pytest.fixture(scope="module")
def serve():
    """These tests read the whole log, send streams, and point another program at the port."""
    return serving


def test_every_route_admits_just_its_roles(service):
    allowed = {route: who.split() for who, each in ALLOWED.items() for route in each.split(", ")}
    paths = service.client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if not path.startswith("/api/v1/")] == ["/healthz"]
    routes = {
        f"{method.upper()} {re.sub('{.*?}', '*', path.removeprefix('/api/v1'))}"
        for path, methods in paths.items()
        for method in methods
        if path != "/healthz"
    }
    assert routes == set(allowed)
    service.tokens["forger"] = service.tokens["admin"][:-1]
    for route in routes:
        method, path = route.replace("*", "999999").split()
        for who in (None, "forger", *ROLES):
            if (route, who) == ("POST /scans", "admin"):
                continue  # It would start one under the other tests.
            status = service.request(who, method, path, content="{not json").status_code
            if who in ("admin", *allowed[route]):
                assert status in (200, 404, 422), (route, who)
            else:
                assert status == (401 if who in (None, "forger") else 403), (route, who)


@pytest.mark.slow
def test_a_route_that_names_no_permission_cannot_be_defined():
    with pytest.raises(KeyError, match="x-permission"):
        guarded_router("new").get("/left-open")(lambda: None)


def test_a_token_is_printed_once_stored_hashed_and_can_be_revoked(service, cast):
    secret = service.command("token", "create", cast.kim, "--role", "analyst").stdout.strip()
    service.tokens[cast.kim] = secret
    service.get("/cases", cast.kim)
    assert secret not in service.command("token", "list", "--format", "json").stdout
    service.command("token", "revoke", cast.kim)
    service.get("/cases", cast.kim, 401)
    assert service.request(cast.kim, "GET", "/cases").headers["WWW-Authenticate"] == "Bearer"
    stored = [path for path in service.workspace.home.glob("*") if path.is_file()]
    assert not any(secret.encode() in path.read_bytes() for path in [*stored, service.log])


def test_tables_are_counted_and_a_bad_line_stops_nothing(service, cast):
    good = cast.played(CALLED, cast.ann, cast.bo) | {"table_id": f"2026/03 {cast.t}"}
    receipt = service.send([good, "{broken", broken_table(cast.bad), good])
    assert (receipt["stored"], receipt["unchanged"], receipt["quarantined"]) == (1, 1, 2)
    assert [(p["line"], p["move"]) for p in receipt["problems"]] == [(2, None), (3, 5)]
    states = service.get(f"/tables/{good['table_id']}", "server")["states"]
    assert [state["event"] for state in states] == CALLED
    assert (states[5]["pot"], states[5]["to_act"], states[-1]["chips"]) == (11, 0, [60, 40])
    service.get("/tables/never-played", expect=404)


@pytest.mark.parametrize("line", ["not json", "[1, 2]", "null"])
def test_a_body_of_bad_lines_alone_is_quarantined(service, line):
    receipt = service.send([line])
    assert (receipt["stored"], receipt["quarantined"]) == (0, 1)


def test_any_id_can_be_named_in_a_path(service, cast):
    names = [f"{cast.ann}{end}" for end in ("", "\n", "\n/민준", "%2F?#")]
    service.send([cast.table(name, cast.bo) | {"table_id": name} for name in names])
    for name in names:
        assert service.get(f"/tables/{quote(name)}")["table_id"] == name
        assert service.get(f"/accounts/{quote(name)}")["account"] == name


def test_a_body_is_json_without_saying_so(service):
    answer = service.request("server", "POST", "/address-checks", content='{"seats": []}')
    assert answer.json() == {"notice": None} | {
        name: [] for name in ("groups", "unreadable", "barred", "keep_apart")
    }


def test_bodies_and_pages_have_limits(service, cast):
    line = json_lines([cast.table(cast.ann, cast.bo, note="x" * 500_000)]).encode()
    for path, content, status in [
        ("/tables", line * 5, 413),
        ("/tables", iter([line] * 5), 413),
        ("/tables", gzip.compress(line * 5), 413),
        ("/tables", gzip.compress(line * 2)[:-20], 422),
        ("/reports", line * 3, 413),
    ]:
        assert service.request("server", "POST", path, content=content).status_code == status
    service.get(f"/accounts/{cast.ann}", expect=404)
    service.scan([cast.table(*(f"{cast.p}{n}-{m}" for m in range(13))) for n in range(80)])
    assert len(service.get("/ratings", game=cast.game, limit=10**30)["items"]) == 1000
    service.get("/ratings", expect=422, limit=0)


def test_an_address_check_groups_a_lobby(service):
    ips = [
        "198.51.100.7",
        "::ffff:198.51.100.7",
        "2001:db8:4:1::9",
        "2001:db8:4:1::a",
        None,
        None,
        "?",
        7,
        7,
        "9" * 200,
    ]
    seats = [{"account": number, "ip": ip} for number, ip in enumerate(ips)]
    check = service.post("/address-checks", "server", seats=seats)
    assert check["groups"] == [["0", "1"], ["2", "3"]]
    assert [seat["ip"] for seat in check["unreadable"]][-4:] == ["?", "7", "7", "9" * 100]
    assert "0 and 1 are playing from the same IP address" in check["notice"]
    assert service.post("/address-checks", "server", seats=seats[3:]) == {
        "unreadable": check["unreadable"],
        "groups": [],
        "barred": [],
        "keep_apart": [],
        "notice": None,
    }


def test_only_an_admin_sees_addresses_and_the_log_holds_none(service, cast):
    origin = {"ip": "203.0.113.45", "device": cast.phone}
    table = cast.table({"account": cast.ann} | origin, {"account": cast.bo} | origin)
    service.scan([table])
    seats = {who: service.get(f"/tables/{table['table_id']}", who)["seats"] for who in ROLES}
    assert seats["admin"][0].items() >= origin.items()
    assert seats["server"][0].keys().isdisjoint(origin)
    one, other = seats["analyst"]
    assert seats["moderator"] == [one, other]
    assert all(one[field] == other[field] not in (None, raw) for field, raw in origin.items())
    [notice] = service.all("/flags", kind="same_ip", account=cast.bo)
    assert datetime.fromisoformat(notice.pop("ended_at")) == datetime.fromisoformat(
        table["ended_at"]
    )
    assert notice == {
        "kind": "same_ip",
        "table_id": table["table_id"],
        "accounts": [cast.ann, cast.bo],
    }

    service.get(f"/accounts/{origin['ip']}", expect=404, device=cast.phone)
    refusal = service.post("/address-checks", "server", 422, seats=[origin])
    for text in service.log.read_text(), str(refusal):
        assert not any(secret in text for secret in (*origin.values(), "127.0.0.1"))
    assert any(line.get("actor") == "analyst" for line in service.logged())


def test_erasure_leaves_a_sanctioned_account_its_aliases_for_a_time(service, cast):
    seats = [{"account": name, "ip": "203.0.113.9", "device": name} for name in (cast.ann, cast.bo)]
    table, db, now = cast.table(*seats), service.workspace.db, datetime.now(UTC)
    service.send([table])
    service.decide(service.open_case(cast.ann), "remove")

    def kept(who):
        seen = service.get(f"/tables/{table['table_id']}", who)["seats"]
        return [bool(seat["ip"] or seat["device"]) for seat in seen]

    assert service.post("/erasures", "admin", account=cast.ann)["seats"] == 1
    assert (kept("admin"), kept("analyst")) == ([False, True], [True, True])
    service.scan()
    erase_expired(db, PrivacySettings(), now)
    assert service.send([table])["unchanged"] == 1
    assert (kept("admin"), kept("analyst")) == ([False, False], [True, False])
    erase_expired(db, PrivacySettings(keep_addresses_days=0), now + timedelta(731))
    assert kept("analyst") == [False, False]


def test_the_documentation_needs_nothing_from_elsewhere(service):
    page = service.client.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) == 3
    assert "://" not in page
    assert all(service.client.get(f"/{asset}").status_code == 200 for asset in assets)


# PostgreSQL is the stricter about integers and text.
@pytest.mark.parametrize("service", ["postgresql"], indirect=True)
def test_schemathesis_finds_no_server_error(service, cast, tmp_path):
    service.scan(cast.farm())
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"),
        str(service.client.base_url.join("/openapi.json")),
        *("--header", f"Authorization: Bearer {service.tokens['admin']}"),
        *("--checks", "not_a_server_error,content_type_conformance,response_schema_conformance"),
        *("--phases", "coverage,fuzzing", "--max-examples", "5", "--seed", "1"),
        *("--exclude-operation-id", "start_scan"),  # It would run under the other tests.
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-6000:]
