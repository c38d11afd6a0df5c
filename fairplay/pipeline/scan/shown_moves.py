"""This module makes evidence about a shown card cite the move at which the card was shown.

Detection knows only the betting decision that followed that move.
"""

from dataclasses import replace

from fairplay.detection.flags import Evidence, Flag
from fairplay.replay.steps import round_at
from fairplay.store.tables import read_table
from fairplay.store.workspace import Workspace


def citing_shown_cards(workspace: Workspace, flag: Flag) -> Flag:
    """Return the flag with each citation of a shown card moved to the move that showed it."""
    shown = (cited for cited in flag.evidence if cited.note["key"] == "note.shown")
    moved = {(cited.table_id, cited.move): _at_show(workspace, cited) for cited in shown}
    return flag.with_evidence(lambda own: [moved.get((e.table_id, e.move), e) for e in own])


def _at_show(workspace: Workspace, cited: Evidence) -> Evidence:
    record = read_table(workspace.db, cited.table_id)
    if record is None or record.play is None or cited.move is None:
        return cited
    steps = [
        s
        for s in round_at(record.play, len(record.seats), cited.move).steps
        if s.move <= cited.move
    ]
    shows = [step.move for step in steps if step.verb == "show" and step.seat == steps[-1].seat]
    return replace(cited, move=max(shows, default=cited.move))
