"""This module has the commands ``fairplay backup`` and ``fairplay restore``."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.output import counted, note

if TYPE_CHECKING:
    from fairplay.store.backups import Restored
    from fairplay.store.catching_up import Withdrawn

FileArgument: TypeAlias = Annotated[
    Path, typer.Argument(metavar="FILE", readable=False, help="The backup file.")
]


def backup(file: FileArgument) -> None:
    """Copy the whole database into one new file, also while the service runs.

    The database is only read, and is not upgraded.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.store.backups import back_up
    from fairplay.store.database import open_read_only

    environment = load_environment()
    db = open_read_only(environment.home, environment.database_url, allow_older=True)
    try:
        tables = back_up(db, file)
    finally:
        db.dispose()
    note(f"Backed up {counted(tables, 'table')} and all cases to {file}. It holds personal data.")


def restore(
    file: FileArgument,
    trust_backup: Annotated[
        bool,
        typer.Option(
            "--trust-backup",
            help="Keep tokens, users and addresses although a journal is missing. You must then"
            " repeat the revocations and erasures made since the backup yourself.",
        ),
    ] = False,
) -> None:
    """Fill a new home or an empty database from a backup.

    Revocations and erasures made since the backup are repeated from the old home's journal.
    Without that journal, every token is revoked, every user removed and every address erased.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access import audit
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.erasure import aliases_since
    from fairplay.store.backups import restore_backup
    from fairplay.store.database import writing
    from fairplay.store.workspace import open_workspace

    now = datetime.now(UTC)
    with open_workspace(load_environment()) as workspace:
        since = aliases_since(workspace.settings.privacy, now)
        restored = restore_backup(
            workspace.db, file, workspace.home, trust_backup=trust_backup, sanctioned_since=since
        )
        with writing(workspace.db) as tx:
            audit.log(tx, "backup_restored", None, OPERATOR, now, name=file.name)
    for line in _report(restored):
        note(line)


def _report(restored: "Restored") -> Iterator[str]:
    """Yield the lines that say what a restore did, and what is left for the operator to do."""
    tables = counted(restored.tables, "table")
    yield f"Restored {tables} and all cases. The next scan rebuilds the caches."
    yield f"New ids start above {restored.ids_above}. Every sign-in has ended."
    if restored.clock_is_behind:
        yield (
            "warning: this machine's clock is behind the ids that were already issued, so new ids"
            " may repeat those of an earlier restore. If the clock is wrong, set it and restore"
            " again."
        )
    if restored.journals.found:
        yield f"Read the changes since the backup from {_paths(restored.journals.found)}:"
        yield from _describe(restored.repeated)
    if restored.journals.is_complete:
        return
    missing = _paths(restored.journals.missing)
    cause = f"{missing} is lost or damaged" if missing else "the backup names no journal"
    yield f"warning: revocations and erasures since the backup are unknown, because {cause}."
    if restored.precaution is None:
        yield "The backup was trusted as you asked, so repeat those changes yourself."
        return
    yield "So that none of them is undone, this restore also:"
    yield from _describe(restored.precaution)
    yield (
        "Create the tokens and users that you need again. To keep what the backup holds, restore"
        " it into another new home, with the old journal.jsonl copied there or with --trust-backup."
    )


def _describe(withdrawn: "Withdrawn") -> Iterator[str]:
    for verb, noun, holders in (
        ("revoked", "token", withdrawn.tokens),
        ("removed", "user", withdrawn.users),
    ):
        names = ", ".join(f"{name} ({role})" for name, role in holders)
        yield f"  {verb} {counted(len(holders), noun)}{names and ': '}{names}"
    if withdrawn.changed_users:
        changed = ", ".join(withdrawn.changed_users)
        yield f"  set the latest password, role and second factor of {changed}"
    yield (
        f"  erased the address and device of {counted(withdrawn.seats, 'seat')}, and the text of"
        f" {counted(withdrawn.quarantined, 'quarantined record')}"
    )


def _paths(paths: list[Path]) -> str:
    return ", ".join(map(str, dict.fromkeys(paths)))
