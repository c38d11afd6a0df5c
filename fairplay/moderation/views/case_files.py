"""This module reads everything about one case from a single snapshot of the database."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import select

from fairplay.detection.flags import Flag
from fairplay.moderation.access.audit import Entry, history_of
from fairplay.moderation.access.conflicts import hidden_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.current_evidence import read_evidence_and_voids
from fairplay.moderation.cases.decided import (
    Decision,
    concerning,
    read_decisions,
)
from fairplay.moderation.cases.evidence import CaseEvidence, CaseReason
from fairplay.moderation.cases.leads import annullable_leads, leads_beside, tables_of_leads
from fairplay.moderation.cases.merging import merged_into
from fairplay.moderation.cases.queue import Case, readable_case, related_cases
from fairplay.moderation.cases.reports import Report, reports_of
from fairplay.moderation.decisions.appeals import Appeal, appeals_of
from fairplay.moderation.decisions.refunds import Stakes, read_stakes
from fairplay.store.case_schema import decisions
from fairplay.store.database import reading
from fairplay.store.schema import site
from fairplay.store.workspace import Workspace


@dataclass(frozen=True)
class CaseFile:
    case: Case
    flags: list[Flag]
    grounds: list[CaseReason]
    suspect_tables: list[str]  # The default tables of an annulment.
    voided_tables: list[str]  # The void tables that its evidence was drawn from.
    # The case's own reports, and then the reports on its accounts that are in no case.
    reports: list[Report]
    history: list[Entry]  # The history includes the comments.
    decision: Decision | None  # The decision that stands.
    # The earlier decisions on any of the accounts, including reversed ones.
    earlier_decisions: list[Decision]
    appeals: list[Appeal]
    related: list[Case]  # The other open cases on any of its accounts.
    latest_scan: int | None
    leads: list[Flag]  # The latest scan's other leads on its accounts, while the case is open.
    stakes: Stakes  # What was at stake at the suspect tables.
    leads_have_cash: bool  # Whether annulling the leads would add a cash table.

    @cached_property
    def evidence(self) -> CaseEvidence:
        return CaseEvidence(self.flags, self.grounds)

    @property
    def annullable_leads(self) -> list[Flag]:
        return annullable_leads(self.leads, self.evidence)

    @property
    def lead_tables(self) -> list[str]:
        """The tables that annulling the leads would add to the suspect tables."""
        return tables_of_leads(self.annullable_leads, besides=self.suspect_tables)

    @property
    def outdated(self) -> bool:
        """Whether the case is open and its flags come from an earlier scan than the latest."""
        return self.case.status == "open" and self.case.scan not in (None, self.latest_scan)

    @property
    def related_cases(self) -> list[int]:
        return [case.id for case in self.related]

    @property
    def earlier_cases(self) -> list[int]:
        return sorted({decision.case_id for decision in self.earlier_decisions} - {self.case.id})


def read_case(workspace: Workspace, case_id: int, *, by: Actor, now: datetime) -> CaseFile:
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        case = readable_case(tx, case_id, by, now)
        evidence, voided = read_evidence_and_voids(tx, case_id)
        made = read_decisions(
            tx, concerning(case.accounts), decisions.c.case_id.not_in(hidden_cases(tx, by))
        )
        own = next((each for each in made if each.case_id == case_id and not each.reversed), None)
        leads = leads_beside(tx, evidence, by) if case.status == "open" else []
        return CaseFile(
            case,
            evidence.flags,
            evidence.reasons,
            evidence.suspect_tables,
            voided,
            reports_of(tx, case_id, case.accounts, by),
            history_of(tx, case_id, merged_into(tx, case_id)),
            own,
            [each for each in made if own is None or each.id < own.id],
            appeals_of(tx, case_id),
            related_cases(tx, case, by, now),
            tx.scalar(select(site.c.published_scan)),
            leads,
            read_stakes(tx, evidence.suspect_tables),
            read_stakes(tx, tables_of_leads(annullable_leads(leads, evidence))).cash,
        )
