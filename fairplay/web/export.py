"""This module renders a case's evidence file, which is one self-contained page of HTML."""

from datetime import datetime

from fastapi.responses import HTMLResponse

from fairplay.moderation.access.roles import Actor
from fairplay.moderation.views.evidence_files import Audience, read_evidence_file
from fairplay.records.fields import storable
from fairplay.store.workspace import Workspace
from fairplay.web.templating import templates_for


def export_case(
    workspace: Workspace,
    case_id: int,
    language: str | None,
    audience: Audience,
    *,
    by: Actor,
    now: datetime,
) -> str:
    """Return the page in ``language``, or in the site's language if that is None."""
    file = read_evidence_file(workspace, case_id, audience, by=by, now=now)
    site = workspace.settings.site
    template = templates_for(language or site.language, site).get_template("export.html")
    return storable(template.render(file=file))


def as_download(text: str, case_id: int, audience: Audience) -> HTMLResponse:
    name = f'attachment; filename="case-{case_id}-{audience}.html"'
    return HTMLResponse(text, headers={"Content-Disposition": name})
