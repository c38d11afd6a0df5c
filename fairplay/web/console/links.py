"""The console's addresses."""

from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

CONSOLE = "/console"


def url(path: str, **query: object) -> str:
    """Ids of accounts and tables go in the query, since a path cannot hold one such as "..".

    >>> url("/table", id="a/b", move=3, seat=None)
    '/console/table?id=a%2Fb&move=3'
    """
    return _with_query(CONSOLE + path, query)


def here(request: Request, **changes: object) -> str:
    """This page with some of its query changed. A form's answer has no address of its own."""
    if request.method != "GET":
        return url("/", **changes)
    kept = {name: value for name, value in request.query_params.items() if name != "done"}
    return _with_query(request.url.path, kept | changes)


def see(address: str) -> Response:
    return RedirectResponse(address, 303)


def _with_query(path: str, query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path
