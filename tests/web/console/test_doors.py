import re

import pytest

from fairplay.web.console.app import ROUTERS
from fairplay.web.console.guard import guarded_router
from tests.web.console.harness import PASSWORD

ROLES = ("analyst", "moderator", "admin")
# The least role that each route needs. A new route fails the matrix until it is added here.
NEEDS = {
    None: "GET /sign-in, POST /sign-in, GET /sign-in/code, POST /sign-in/code,"
    " GET /sso, GET /sso/callback",
    "analyst": "GET /, GET /cases/*, GET /table, GET /account, GET /leaderboard, GET /reports,"
    " GET /connections,"
    " GET /second-factor, POST /second-factor, POST /second-factor/recovery-codes,"
    " GET /same-ip, GET /scans, GET /quarantine, GET /password, POST /password, POST /sign-out,"
    " GET /cases/*/export, GET /labels, GET /week, GET /period-report, GET /leads, POST /seen",
    "moderator": "POST /next, GET /new-case, POST /new-case, POST /cases/*/claim, GET /audit,"
    " POST /cases/*/release, POST /cases/*/comments, POST /cases/*/different-people,"
    " POST /cases/*/preview, POST /cases/*/decision, POST /cases/*/reversal, GET /appeals,"
    " POST /appeals/*/judgement, POST /appeals/*/preview, POST /cases/*/reversal/preview,"
    " POST /labels, POST /labels/*/lift",
    "admin": "POST /connections, POST /scans, POST /quarantine/discards",
}
ROUTES = [
    f"{method} {re.sub('{.*?}', '*', route.path)}"
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
]


@pytest.mark.parametrize("who", [None, *ROLES])
def test_every_route_admits_just_its_roles_and_no_form_without_its_token(console, who):
    needs = {route: role for role, each in NEEDS.items() for route in each.split(", ")}
    assert sorted(ROUTES) == sorted(needs)
    with console.visitor(who) as visitor:
        for route, least in needs.items():
            method, path = route.replace("*", "999999").split()
            answer = visitor.request(method, path, data={"csrf": "guessed"})
            if least and not who:
                assert answer.headers["location"].startswith("/console/sign-in?"), route
            elif least and ROLES.index(who) < ROLES.index(least):
                assert (answer.status_code, "may not do this" in answer.text) == (403, True), route
            elif method == "POST":
                assert (answer.status_code, "form has expired" in answer.text) == (403, True), route
            else:
                assert answer.status_code in (200, 404, 422), route
            assert "default-src 'none'" in answer.headers["content-security-policy"]


@pytest.mark.slow
def test_a_route_that_names_no_permission_cannot_be_defined():
    with pytest.raises(KeyError, match="x-permission"):
        guarded_router().get("/left-open")(lambda: None)


def test_a_token_works_only_for_its_own_visitor_and_from_this_site(console, moderator):
    with console.visitor() as stranger:
        assert moderator.post("/sign-out", data={"csrf": stranger.token()}).status_code == 403
    own, sibling = {"csrf": moderator.token()}, {"Sec-Fetch-Site": "same-site"}
    assert moderator.post("/sign-out", data=own, headers=sibling).status_code == 403
    assert moderator.get("/").status_code == 200


def test_signing_in_changes_the_secret_and_signing_out_ends_it(console):
    with console.visitor() as visitor:
        visitor.token()
        anonymous = visitor.cookies["fairplay"]
        answer = visitor.submit("/sign-in", name="analyst", password=PASSWORD)
        assert "HttpOnly" in answer.headers["set-cookie"]
        assert visitor.cookies["fairplay"] != anonymous
        visitor.submit("/sign-out")
        assert visitor.get("/").status_code == 303


def test_behind_a_proxy_with_tls_the_cookie_is_secure(console):
    with console.visitor() as visitor:
        answer = visitor.get("/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert re.fullmatch(r"__Host-fairplay=.*; Secure", answer.headers["set-cookie"])


@pytest.mark.parametrize(
    ("then", "lands"),
    [("/console/scans", "/console/scans"), ("//example.invalid/console/", "/console/")],
)
def test_signing_in_leads_only_into_the_console(console, then, lands):
    with console.visitor() as visitor:
        answer = visitor.submit("/sign-in", name="analyst", password=PASSWORD, then=then)
    assert answer.headers["location"] == lands


def test_a_form_over_the_size_limit_is_refused(moderator):
    assert moderator.submit("/new-case", reason="x" * (1 << 20)).status_code == 413
