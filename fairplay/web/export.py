"""This module renders a case's evidence file, which is one self-contained page of HTML."""

from datetime import datetime
from urllib.parse import quote

from fastapi.responses import HTMLResponse

from fairplay.moderation.access.roles import Actor
from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.views.evidence_files import Audience, read_staff_copy
from fairplay.moderation.views.player_copies import read_player_copy
from fairplay.records.fields import storable
from fairplay.store.workspace import Workspace
from fairplay.web.templating import templates_for


def export_case(
    workspace: Workspace,
    case_id: int,
    language: str | None,
    audience: Audience,
    account: str | None = None,
    *,
    by: Actor,
    now: datetime,
) -> str:
    """Return the page in ``language``, or in the site's language if that is None.

    ``account`` is the recipient of a player's copy.
    """
    copy: object
    if audience == "player":
        copy = read_player_copy(workspace, case_id, account, by=by, now=now)
    elif account is None:
        copy = read_staff_copy(workspace, case_id, by=by, now=now)
    else:  # The caller probably means to send this page to that player.
        raise InvalidError("recipient_of_staff_copy")
    site = workspace.settings.site
    template = templates_for(language or site.language, site).get_template(f"{audience}_copy.html")
    return storable(template.render(copy=copy, case_id=case_id))


def as_download(text: str, case_id: int, audience: Audience, account: str | None) -> HTMLResponse:
    """Return the page as a file, which is named after its recipient if the request names one."""
    disposition = f'attachment; filename="case-{case_id}-{audience}.html"'
    if account:
        disposition += f"; filename*=UTF-8''case-{case_id}-player-{quote(account, safe='')}.html"
    return HTMLResponse(text, headers={"Content-Disposition": disposition})
