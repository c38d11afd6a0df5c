import pytest
from sqlalchemy import inspect
from typer.main import get_command

from fairplay.cli.app import app
from fairplay.store.database import StoreError, reading, writing
from fairplay.store.schema import VERSION_TABLE
from tests.support import import_records, results_table

_WITHOUT_THE_DATABASE = {"demo", "evaluate", "notebooks", "simulate"}
_ARGUMENTS = {
    "backup": "copy",
    "connections": "ann",
    "decide": "1 warn --reason why",
    "erase": "--account ann",
    "explain": "ann",
    "export": "1",
    "frames": "out",
    "history": "ann",
    "import": "records.jsonl",
    "label add": "watched ann --reason why",
    "label lift": "1 --reason why",
    "reinstate": "t1 --reason why",
    "replay": "--table t1",
    "restore": "copy",
    "review": "t1",
    "seating": "ann bo",
    "serve": "--host 127.0.0.1 --port 0",
    "staff link": "kim ann",
    "staff unlink": "kim ann",
    "token create": "kim --role admin",
    "token revoke": "kim",
    "user add": "kim --generate",
    "user connect": "kim subject",
    "user disable": "kim",
    "user enable": "kim",
    "user enrol": "kim",
    "user password": "kim --generate",
    "user remove": "kim",
    "user reset-second-factor": "kim",
    "user role": "kim admin",
    "void": "t1 --reason why",
}


def command_names(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, f"{prefix}{name} ")
        else:
            yield prefix + name


def contents(db):
    with reading(db) as tx:
        names = inspect(tx).get_table_names()
        return {name: tx.exec_driver_sql(f'SELECT * FROM "{name}"').all() for name in names}


def test_every_command_refuses_it_and_changes_nothing(fairplay, workspace, monkeypatch):
    import_records(workspace, [results_table()])
    with writing(workspace.db) as tx:
        tx.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    before = contents(workspace.db)
    monkeypatch.chdir(fairplay.folder)
    for name in ("FAIRPLAY_HOME", "FAIRPLAY_DATABASE_URL", "FAIRPLAY_CONFIG"):
        monkeypatch.setenv(name, fairplay.env[name])

    for name in sorted(set(command_names(get_command(app))) - _WITHOUT_THE_DATABASE):
        with pytest.raises(StoreError, match="written by a newer release"):
            app(f"{name} {_ARGUMENTS.get(name, '')}".split(), standalone_mode=False)
    [line] = fairplay("scan", "records.jsonl", status=1).stderr.splitlines()
    assert line.endswith("Upgrade Fairplay to use it.")
    assert contents(workspace.db) == before
