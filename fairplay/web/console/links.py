"""This module builds the console's URLs and redirects."""

import re
from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

CONSOLE = "/console"
# Each of these pages holds the forms whose own paths begin with the page's path.
_PAGE_WITH_FORMS = re.compile(
    rf"{CONSOLE}/(cases/[0-9]+|appeals|labels|new-case|password|quarantine|scans|second-factor)"
)


def url(path: str, **query: object) -> str:
    """Build a console URL. Ids belong in the query, because a path cannot hold one such as "..".

    >>> url("/table", id="a/b", move=3, seat=None)
    '/console/table?id=a%2Fb&move=3'
    """
    return _with_query(CONSOLE + path, query)


def here(request: Request, **changes: object) -> str:
    """Return the current URL with some query parameters changed.

    The response to a form has no URL of its own, so the queue's is used for it.
    """
    if request.method != "GET":
        return url("/", **changes)
    kept = {name: value for name, value in request.query_params.items() if name != "done"}
    return _with_query(request.url.path, kept | changes)


def page_of_form(path: str) -> str:
    """Return the URL of a page that holds the form that is sent to this path.

    >>> page_of_form("/console/cases/3/preview"), page_of_form("/console/next")
    ('/console/cases/3', '/console/')
    """
    match = _PAGE_WITH_FORMS.match(path)
    return match[0] if match else url("/")


def within_console(address: str) -> str:
    """Return an address that a visitor supplied if it is in the console, and else the queue's."""
    return address if address.startswith(url("/")) else url("/")


def redirect_to(address: str) -> Response:
    """Redirect the browser to a URL that it then fetches with GET."""
    return RedirectResponse(address, 303)


def _with_query(path: str, query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path
