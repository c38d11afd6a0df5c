"""This module implements ``fairplay explain``."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairplay.cli.audits import print_audit
from fairplay.cli.listing import NO_SCAN, last_scan
from fairplay.cli.output import Format, FormatOption, counted, print_rows, say
from fairplay.core.errors import FairplayError
from fairplay.core.policy import IDENTITY_KINDS

if TYPE_CHECKING:
    from fairplay.detection.flags import Flag
    from fairplay.pipeline.scan.report import ScanReport
    from fairplay.store.workspace import Workspace

_VICTIMS_SHOWN = 5  # This many names fit on one line.


def explain(
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="The account to look into.")],
    other: Annotated[
        str | None,
        typer.Argument(metavar="[ACCOUNT]", help="A second account, to test the two as a pair."),
    ] = None,
    format: FormatOption = Format.TABLE,
    audit_only: Annotated[
        bool,
        typer.Option(
            "--audit", help="Print only the account's audit. Its JSON is the same as the API's."
        ),
    ] = False,
) -> None:
    """Audit an account, or show what speaks for and against a pair, flagged or not."""
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.audits import read_account_audit
    from fairplay.pipeline.scan.report import flag_of, report_of
    from fairplay.records.fields import storable
    from fairplay.records.values import normal_text

    accounts = [storable(normal_text(name)) for name in (account, other) if name is not None]
    if len(set(accounts)) < len(accounts):
        raise typer.BadParameter("give two different accounts, or just one")
    if audit_only and other is not None:
        raise typer.BadParameter("--audit takes one account")
    with last_scan() as (workspace, last):
        if last is None:
            raise FairplayError(NO_SCAN)
        site, audit = workspace.settings.site, None
        if other is None and (audit_only or format is Format.TABLE):
            audit = read_account_audit(workspace, account, by=OPERATOR)
        if audit and audit_only:
            print_audit(audit, site, format)
            return
        report = report_of(last.scan)
        rows = last.flags(account=accounts[0], leads=True)
        flags = [flag_of(row) for row in rows if set(accounts) <= set(row.accounts)]
        sandbaggers = [n for n in accounts if any(last.flags(kind="sandbagging", account=n))]
        superusers = [n for n in accounts if any(last.flags(kind="superuser", account=n))]
        on_moves = [
            set(f.accounts) for f in flags if f.moves_checked and f.kind not in IDENTITY_KINDS
        ]
        examined = [] if on_moves or audit else _examine(workspace, report, accounts)
        decisions, labels = _standing(workspace, accounts)

    found = [flag.in_words() | {"status": "flag" if flag.queued else "lead"} for flag in flags]
    found += [flag.in_words() | {"status": "clear"} for flag in examined]
    if format is not Format.TABLE:
        found = [finding | {"decisions": decisions, "labels": labels} for finding in found]
        print_rows(found, ("status", "kind", "score", "accounts", "beneficiary", "summary"), format)
        return
    for line in (*decisions, *labels):
        say(line)
    if not flags:
        which = "undecided flag" if decisions else "flag"
        say(f"The last scan has no {which} and no lead on {' and '.join(accounts)}.")
    for name in sandbaggers if other is not None else ():
        say(f"{name} is flagged for sandbagging, which implicates nobody who beat it.")
    for name in superusers if other is not None else ():
        say(f"{name} is flagged for seeing hidden cards, which implicates nobody who lost to it.")
    if audit:
        say()
        print_audit(audit, site, format)
    elif not found:
        why = "no such table has any" if report.model else "the scan had too few to learn from"
        say(f"There are no moves to compare: {why}.")
    for finding in found:
        say()
        print_finding(finding)


def _examine(workspace: "Workspace", report: "ScanReport", accounts: list[str]) -> list["Flag"]:
    # This import loads all of detection, which an audit does not need.
    from fairplay.pipeline.scan.inquiries import examine_accounts

    return examine_accounts(workspace, report, accounts)


def _standing(workspace: "Workspace", accounts: list[str]) -> tuple[list[str], list[str]]:
    """Return a sentence for each decision that stands on these accounts, and for each label."""
    from fairplay.core.messages.catalog import time_in_words
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.cases.decided import standing_decisions
    from fairplay.moderation.cases.labels import labels_on
    from fairplay.store.database import reading

    zone = workspace.settings.site.zone
    with reading(workspace.db) as tx:
        made, held = (
            standing_decisions(tx, accounts),
            labels_on(tx, accounts, OPERATOR, datetime.now(UTC)),
        )

    decisions = []
    for each in made:
        parts = [f"{verb} {name}" for name, verb in each.sanctions.items()] or ["dismissed"]
        parts += [f"until {time_in_words(each.terms.until, zone)}"] if each.terms.until else []
        parts += [f"{counted(len(each.terms.annulled), 'table')} annulled"] * bool(
            each.terms.annulled
        )
        parts += [f"lifted for {name}" for name in each.lifted]
        decided = (
            f"Decision on case {each.case_id}, by {each.actor} at {time_in_words(each.at, zone)}"
        )
        decisions.append(f"{decided}: {', '.join(parts)}. Reason: {each.reason}")
    labels = [
        f"Label {x.label} on {', '.join(x.accounts)}, by {x.author}: {x.reason}" for x in held
    ]
    return decisions, labels


def print_finding(flag: dict[str, Any]) -> None:
    """Print a flag for a person to read. ``flag`` is what `Flag.in_words` returns."""
    status = flag.get("status", "flag")
    title = {
        "flag": f"Flag: {flag['kind']}",
        "lead": f"Lead: {flag['kind']}",
        "clear": "Not flagged",
    }
    say(title[status])
    say(f"  {flag['summary']}")
    harm = flag["harm"]
    sections = {
        "How likely it is, for each account": _members(flag["members"]) * (status != "clear"),
        "What links the accounts": [line for link in flag["links"] for line in _link(link)],
        "Together, and with others": [each["sentence"] for each in flag["comparisons"]],
        "The innocent reading": flag["innocent"],
        "Rating at these tables": _harm(harm["gains"], harm["losses"]) * (status != "clear"),
        "Chips at these tables": _harm(harm["chip_gains"], harm["chip_losses"])
        * (status != "clear"),
        "Where to look": [_cited(evidence) for evidence in flag["evidence"]],
        f"For analysts: the score is {flag['score']:.1f} nats": _signals(flag["signals"]),
    }
    for heading, lines in sections.items():
        if lines:
            say()
            say(f"  {heading}")
            for line in lines:
                say(f"    {line}")


def _signals(signals: list[dict[str, Any]]) -> list[str]:
    """Return the lines that list the signals, grouped by category."""
    from fairplay.core.messages.catalog import catalog
    from fairplay.moderation.views.findings import group_by_category

    def line(signal: Mapping[str, Any]) -> str:
        return f"{signal['weight']:+6.1f}  {signal['label']}"

    words, lines = catalog("en"), []
    for category, subtotal, own in group_by_category(signals):
        title, hint = (
            words[f"signal_category.{category}"],
            words[f"signal_category_hint.{category}"],
        )
        lines += [f"{title}, {subtotal:+.1f} in all. {hint}", *map(line, own)]
    return lines or list(map(line, signals))


def _members(members: list[dict[str, Any]]) -> list[str]:
    """Return a line for each member's probability, and one for its strongest signal."""
    lines = []
    for member in members:
        tables = counted(len(member["tables"]), "table")
        lines.append(f"{member['account']} ({member['role']}): {_chance(member)}, from {tables}")
        if len(members) > 1:
            lines += [f"  {signal['label']}" for signal in member["signals"][:1]]
    return lines


def _link(link: dict[str, Any]) -> list[str]:
    """Return the lines about two linked accounts, with their habits side by side."""
    devices = counted(link["shared_devices"], "shared device")
    tables = counted(link["tables_together"], "table")
    lines = [f"{' and '.join(link['accounts'])}: {_chance(link)}; {devices}, {tables} together"]
    for habit in link["habits"]:
        one, other = (f"{each['times']:,} of {each['chances']:,}" for each in habit["counts"])
        times, chances = habit["typical"].values()
        typical = f"; all players {times / chances:.0%}" if chances else ""
        lines.append(f"  {habit['behaviour']}: {one} and {other}{typical}")
    return lines


def _chance(member_or_link: dict[str, Any]) -> str:
    probability = member_or_link["probability"]
    if probability is None:
        return "no probability is given"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _harm(gains: dict[str, float], by_outsider: dict[str, float]) -> list[str]:
    """Return a line for the suspects' gains, and one for the outsiders' losses."""
    lines = [", ".join(f"{name} {gain:+,.0f}" for name, gain in gains.items())]
    if losses := list(by_outsider.items()):
        most = ", ".join(f"{name} {-lost:+,.0f}" for name, lost in losses[:_VICTIMS_SHOWN])
        total = sum(by_outsider.values())
        lines.append(
            f"{counted(len(losses), 'outsider')} lost {total:,.0f} in all; most of all {most}"
        )
    return list(filter(None, lines))


def _cited(evidence: dict[str, Any]) -> str:
    move = f" move {evidence['move']}" if evidence["move"] else ""
    return f"{evidence['table_id']}{move}: {evidence['note']}"
