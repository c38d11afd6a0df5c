"""This module words the flags on superusers, and the leads on automated play."""

from collections.abc import Sequence

import numpy as np

from fairplay.core.messages.catalog import message
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.explain.citations import Candidate, Claim, cite_moves
from fairplay.detection.explain.comparisons import comparison
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import (
    chance_reading,
    stated_probability,
    with_undivided_members,
)
from fairplay.detection.explain.move_notes import Sight, fits_hidden_cards
from fairplay.detection.explain.questions import Spots, card_contrasts
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal
from fairplay.detection.null_model.logits import usual_chances
from fairplay.detection.runner import Runner
from fairplay.detection.solo.automation import BREAK_MINUTES, ConstantPace, Marathon
from fairplay.detection.solo.hidden_edge import boldness
from fairplay.detection.solo.superusers import Superuser
from fairplay.detection.stats.arrays import Ints

# No model gives the odds of automated play, so each sign of it gets this modest score, in nats.
_AUTOMATION_SCORE = 3.0
# This many tables are cited for a constant pace.
_PACE_CITATIONS = 3


def superuser_flag(runner: Runner, load: MovesLoader, found: Superuser) -> Flag:
    """Return a flag that names the superuser and nobody else."""
    site = runner.site
    who, tables = site.accounts[found.player], site.table[found.seats]
    rivals = len(np.unique(site.player[site.seats_at(tables)])) - 1
    key = "summary.superuser" if found.queued else "suspicion.superuser"
    summary = message(key, who=who, tables=len(tables), rivals=rivals)
    [cited] = cite_moves(runner, load, [_candidates(found, tables)])
    innocent = [message("innocent.good_reader"), message("innocent.unlogged_cards")]
    flag = Flag(
        kind="superuser",
        scheme="superuser",
        roles={who: "superuser"},
        queued=found.queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=summary,
        signals=[FlagSignal(message("signal.superuser"), found.evidence, "cards")],
        evidence=[each.evidence for each in cited],
        comparisons=_comparisons(found, who),
        innocent=innocent + chance_reading(found.queued),
        harm=harm_at(site, tables, [found.player]),
        members=[],
        links=[],
    )
    return with_undivided_members(site, flag, stated_probability(found.log_odds))


def _comparisons(found: Superuser, who: str) -> list[Comparison]:
    """Compare the player's folds and raises where it was secretly beaten, and secretly ahead."""
    spots = Spots(found.play.decisions, found.play.design.logits)
    return [
        comparison(question, who, None, answers)
        for question in card_contrasts(spots, [((), "beaten", "best")])
        for answers in [[spots.answer(question.act, case) for case in question.cases]]
        if all(each.chances for each in answers)
    ]


def _candidates(found: Superuser, tables: Ints) -> list[Candidate]:
    """Return the moves that were rare by the visible cards and right by the hidden ones."""
    (decisions, design), edges = found.play, found.edges
    bold, usual = boldness(found.play)[0], usual_chances(design.logits, decisions)
    rank = np.bincount(edges.decision, edges.edge, len(decisions)) * bold
    # Each move is cited beside the rival whose cards mattered most.
    by_rival = np.zeros(decisions.ahead.shape)
    by_rival[edges.decision, edges.rival_seat] = edges.edge * bold[edges.decision]
    rival = by_rival.argmax(1)
    seems, real = (
        each[np.arange(len(rival)), rival] for each in (decisions.seems, decisions.ahead)
    )
    citable = (rank > 0) & fits_hidden_cards(decisions, seems, real)
    columns = rank, tables[decisions.table], decisions.move, rival, usual, seems, real
    rows = zip(*(column[citable].tolist() for column in columns), strict=True)
    return [
        Candidate(rank, table, move, found.player, seat, chance, Claim.FORESIGHT, Sight(*sight))
        for rank, table, move, seat, chance, *sight in rows
    ]


def automation_leads(
    site: SiteArrays, marathons: Sequence[Marathon], paces: Sequence[ConstantPace]
) -> list[Flag]:
    """Return one lead for each account, which may show both signs."""
    marathon_of = {each.player: each for each in marathons}
    pace_of = {each.player: each for each in paces}
    return [
        _automation_lead(site, player, marathon_of.get(player), pace_of.get(player))
        for player in sorted({*marathon_of, *pace_of})
    ]


def _automation_lead(
    site: SiteArrays, player: int, marathon: Marathon | None, pace: ConstantPace | None
) -> Flag:
    who, ids = site.accounts[player], site.table_ids
    signs, evidence, innocent = [], [], []
    if marathon:
        counts = {"hours": marathon.hours, "tables": len(marathon.tables)}
        signs.append(message("signal.marathon", minutes=BREAK_MINUTES, **counts))
        evidence.append(Evidence(ids[marathon.tables[0]], None, message("note.run_begins")))
        evidence.append(Evidence(ids[marathon.tables[-1]], None, message("note.run_ends")))
        innocent.append(message("innocent.marathon"))
    if pace:
        times = {"fastest": pace.fastest, "slowest": pace.slowest}
        signs.append(message("signal.pace", decisions=pace.decisions, **times))
        note = message("note.pace", who=who)
        evidence += [Evidence(ids[table], None, note) for table in pace.tables[-_PACE_CITATIONS:]]
        innocent.append(message("innocent.pace"))
    tables = np.unique(np.concatenate([each.tables for each in (marathon, pace) if each]))
    flag = Flag(
        kind="automation",
        scheme="automation",
        roles={who: "bot"},
        queued=False,
        moves_checked=False,
        tables=[ids[table] for table in tables],
        summary=message("summary.automation", who=who, signs=signs),
        signals=[FlagSignal(sign, _AUTOMATION_SCORE, "behaviour") for sign in signs],
        evidence=evidence,
        comparisons=[],
        innocent=innocent,
        harm=harm_at(site, tables, [player]),
        members=[],
        links=[],
    )
    return with_undivided_members(site, flag, None)
