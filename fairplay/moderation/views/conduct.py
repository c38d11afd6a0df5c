"""This module states what one account of a case did, in sentences addressed to its player.

The sentences are built from roles, counts and replayed moves. They never reuse the summaries and
notes about groups that staff read, because those tell of other accounts and their hidden cards.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import seotda
from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import IDENTITY_KINDS, LOSING_KINDS, PARTNER_KINDS, SOLO_KINDS
from fairplay.detection.flags import Comparison, Evidence, Flag, Member
from fairplay.moderation.cases.evidence import CaseEvidence, CaseReason
from fairplay.replay.steps import Step

# These schemes have a sentence of their own. A member with any other is described by its role.
_WORDED_SCHEMES = (
    *("throwing", "dumping", "handover", "soft_play", "squeezing", "quitting"),
    *("card_sharing", "hidden_cards", "signalling", "unlisted", "results"),
    *("team_play", "targeting", "bet_signalling"),
)
_WORDED_VERBS = ("die", "check", "call", "raise", "quit", "timeout", "show")


@dataclass(frozen=True, slots=True)
class Statement:
    """One thing that the recipient did, with the facts that support it."""

    kind: str
    said: Message
    tables: list[str]
    details: list[Message] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    # Only the table and the move of each citation may be shown, because its note is for staff.
    cited: list[Evidence] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Recipient:
    """The account that a copy is for. ``named`` are the other accounts that the copy may name."""

    account: str
    named: Collection[str]

    def statements(self, evidence: CaseEvidence, offences: Sequence[str]) -> list[Statement]:
        """Return at least one statement for each offence, and none about any other offence."""
        found = [*self._from_flags(evidence.flags), *self._from_reasons(evidence.reasons)]
        found = [each for each in found if any(_supports(each.kind, o) for o in offences)]
        for offence in offences:
            if not any(_supports(each.kind, offence) for each in found):
                found.append(_by_hand(offence, self._tables_cited_by_hand(evidence.reasons)))
        return _without_repeats(found)

    def _from_flags(self, flags: Sequence[Flag]) -> Iterator[Statement]:
        for flag in flags:
            members = {member.account: member for member in flag.members}
            if (own := members.get(self.account)) is None:
                continue
            if flag.kind in IDENTITY_KINDS:
                yield self._one_person(flag, own)
            elif flag.kind in SOLO_KINDS:
                # An analyst's summary may name anybody, and a lead's tells staff how weak it is.
                details = [flag.summary] if flag.queued and not flag.detector else []
                said = message(f"conduct.{flag.kind}")
                yield Statement(
                    flag.kind, said, own.tables, details, flag.comparisons, own.evidence
                )
            else:
                yield self._partner_play(flag, own)

    def _partner_play(self, flag: Flag, own: Member) -> Statement:
        compared = [
            each
            for each in flag.comparisons
            if each.account == self.account and each.partner in self.named and each.together[0]
            if each.contrast or each.is_commoner_together
        ]
        partners = self._nameable(_partners_of(flag, own))
        theirs = {t for each in flag.members if each.account in partners for t in each.tables}
        tables = [table for table in own.tables if table in theirs]
        details = []
        if not flag.detector and own.scheme in _WORDED_SCHEMES:
            deed = own.scheme
        elif own.role == "feeder":
            deed = "helped"
        elif own.scheme is None and own.probability is not None and not flag.detector:
            # Others played in its favour, and nothing shows that it took part.
            deed, details = "gained", [message("deed.own_moves_unused")]
        else:
            deed = "gained" if own.role == "beneficiary" else "together"
        if own.role == "beneficiary" and deed != "gained" and (helpers := _helpers_of(flag, own)):
            details.append(message("deed.gained", others=self._others(helpers)))
        return Statement(
            flag.kind,
            message(f"deed.{deed}", others=self._others(partners)),
            tables,
            details,
            compared,
            [each for each in own.evidence if each.table_id in tables],
        )

    def _one_person(self, flag: Flag, own: Member) -> Statement:
        others = self._nameable([name for name in flag.accounts if name != self.account])
        details = []
        for link in flag.links:
            other = next(name for name in link.accounts if name != self.account)
            if self.account in link.accounts and other in others:
                who = self._others([other])
                if link.shared_devices:
                    details.append(message("deed.same_device", others=who))
                if any(each.label["key"] == "signal.identity" for each in link.signals):
                    details.append(message("deed.same_identity", others=who))
                if link.tables_together:
                    tables = link.tables_together
                    details.append(message("deed.sat_together", others=who, tables=tables))
        details = [each for at, each in enumerate(details) if each not in details[:at]]
        said = message("deed.one_person", others=self._others(others))
        # Tables that concern only the accounts that the copy passes over are left out.
        stated = {t for each in flag.members if each.account in others for t in each.tables}
        stated.update(each.table_id for each in own.evidence)
        return Statement(flag.kind, said, [t for t in own.tables if t in stated], details)

    def _from_reasons(self, reasons: Sequence[CaseReason]) -> Iterator[Statement]:
        for reason in reasons:
            if self.account not in reason.accounts:
                continue
            others = self._others([name for name in reason.accounts if name != self.account])
            if (move := reason.reported_move) and self.account == reason.beneficiary:
                yield Statement("reported", message("deed.received", others=others), reason.tables)
            elif move:
                said = message("deed.gave", others=others)
                yield Statement("reported", said, reason.tables, cited=[move])
            elif reason.kind == "returned" and reason.note["key"] != "ground.by_hand":
                yield self._return(reason, others)

    def _return(self, reason: CaseReason, others: Message) -> Statement:
        """State a return. Its first account played the tables, and its last one was banned."""
        if len(reason.accounts) == 1:
            return Statement(reason.kind, message("deed.played_on"), reason.tables)
        is_new = self.account == reason.accounts[0]
        said = message("deed.new_account" if is_new else "deed.old_account", others=others)
        trace = {"ground.returned_device": "device", "ground.returned_identity": "identity"}.get(
            reason.note["key"]
        )
        details = [message(f"deed.same_{trace}", others=others)] if trace else []
        return Statement(reason.kind, said, reason.tables if is_new else [], details)

    def _tables_cited_by_hand(self, reasons: Sequence[CaseReason]) -> list[str]:
        by_hand = [each for each in reasons if each.note["key"] == "ground.by_hand"]
        own = [each for each in by_hand if self.account in each.accounts]
        return list(dict.fromkeys(table for reason in own for table in reason.tables))

    def _nameable(self, accounts: Sequence[str]) -> Sequence[str]:
        """Return those of the accounts that may be named, or all of them if none may be."""
        return [name for name in accounts if name in self.named] or accounts

    def _others(self, accounts: Sequence[str]) -> Message:
        """Return words for these accounts that name only those that may be named."""
        if named := [name for name in accounts if name in self.named]:
            return message("copy.named", accounts=named)
        return message("copy.several" if len(accounts) > 1 else "copy.another")


def describe_move(step: Step) -> Message | None:
    """Say what the recipient did at a move, or return None if the move is no bet or shown card."""
    if step.seat is None or step.verb not in _WORDED_VERBS:
        return None
    place = step.before.places[step.seat]
    if hand := place.hand(step.before.variant):
        held = message("hand.name", name=hand.name, korean=hand.korean)
    elif place.known:
        held = message("copy.cards", cards=seotda.format_cards(place.known))
    else:
        held = message("copy.unknown_cards")
    verb = "check" if step.verb == "call" and not step.spent else step.verb
    return message(f"your_move.{verb}", hand=held, spent=step.spent, pot=step.before.pot)


def _without_repeats(statements: Sequence[Statement]) -> list[Statement]:
    """Merge the statements that say the same, as those of two flags on one ring can."""
    merged: dict[str, Statement] = {}
    for each in statements:
        if first := merged.get(key := repr(each.said)):
            each = replace(
                first,
                tables=list(dict.fromkeys([*first.tables, *each.tables])),
                details=first.details + [d for d in each.details if d not in first.details],
                comparisons=first.comparisons + each.comparisons,
                cited=first.cited + each.cited,
            )
        merged[key] = each
    return list(merged.values())


def _partners_of(flag: Flag, own: Member) -> list[str]:
    """Return the accounts that a member helped. If it helped nobody, return those that helped
    it."""
    if helped := [c.partner for c in flag.comparisons if c.partner and c.account == own.account]:
        return list(dict.fromkeys(helped))
    if own.role != "feeder" and (helpers := _helpers_of(flag, own)):
        return helpers
    if own.role == "feeder" and flag.beneficiary:
        return [flag.beneficiary]
    tables = set(own.tables)
    others = [each for each in flag.members if each is not own]
    return [each.account for each in others if not tables.isdisjoint(each.tables)]


def _helpers_of(flag: Flag, own: Member) -> list[str]:
    compared = (each for each in flag.comparisons if each.partner == own.account)
    return list(dict.fromkeys(each.account for each in compared))


def _by_hand(offence: str, tables: list[str]) -> Statement:
    """State an offence that rests on a moderator's judgement, and not on stored evidence."""
    return Statement(offence, message(f"conduct.{offence}"), tables)


def _supports(kind: str, offence: str) -> bool:
    """Return whether evidence of this kind, or a ``reported`` move, describes the offence."""
    if offence in (kind, "other"):
        return True
    if kind == "reported":
        return offence in PARTNER_KINDS | LOSING_KINDS
    return {kind, offence} <= PARTNER_KINDS
