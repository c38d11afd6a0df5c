"""This module gives members to a flag whose evidence is not divided among its accounts."""

from dataclasses import replace

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Flag, Member


def with_undivided_members(site: SiteArrays, flag: Flag, probability: float | None) -> Flag:
    """Return the flag with a member for each account.

    Each member gets the signals of the flag, and the tables and citations at which it sat.
    """
    members = []
    for account, role in flag.roles.items():
        played = {site.table_ids[table] for table in site.tables_played(site.player_of[account])}
        tables = [table for table in flag.tables if table in played]
        evidence = [cited for cited in flag.evidence if cited.table_id in played]
        members.append(Member(account, role, probability, flag.signals, tables, evidence))
    return replace(flag, members=members)
