"""``fairplay backup`` and ``fairplay restore``."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from fairplay.cli.output import counted, note

FileArgument: TypeAlias = Annotated[Path, typer.Argument(metavar="FILE", readable=False)]


def backup(file: FileArgument) -> None:
    """Copy the whole database into one new file, also while the service runs."""
    from fairplay.core.settings import load_environment
    from fairplay.store.backups import back_up
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=False) as workspace:
        tables = back_up(workspace.db, file)
    note(f"Backed up {counted(tables, 'table')} and all cases to {file}. It holds personal data.")


def restore(file: FileArgument) -> None:
    """Fill a new home or an empty database from a backup."""
    from fairplay.core.settings import load_environment
    from fairplay.store.backups import restore_backup
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment()) as workspace:
        tables = restore_backup(workspace.db, file, workspace.home)
    note(f"Restored {counted(tables, 'table')} and all cases. The next scan rebuilds the caches.")
