"""A workspace as moderation needs it."""

from fairplay._detect.flags import MoveReport
from fairplay._moderation.desk import Desk
from fairplay._scan.workspace import Workspace


def desk_of(workspace: Workspace) -> Desk:
    def read_move(table_id: str, move: int) -> MoveReport | None:
        # This loads the whole of detection, which most users of a desk never need.
        from fairplay._scan.inquiries import read_reported_move

        return read_reported_move(workspace, table_id, move)

    return Desk(workspace.home, workspace.settings, workspace.db, read_move)
