"""These tests check the container's files as far as that is possible without a Docker engine."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import tomllib
from pathlib import Path

import pytest
import uvicorn
import yaml

from fairplay.core.settings import Settings
from fairplay.core.variables import read_variables
from fairplay.web.app import create_app

ROOT = Path(__file__).parents[1]
DOCKERFILE = (ROOT / "Dockerfile").read_text("utf-8")
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text("utf-8"))["services"]


def test_nothing_runs_as_root_has_a_default_password_or_bypasses_the_proxy():
    assert re.findall("^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]
    for service in SERVICES.values():
        read_variables(service["environment"], Settings().model_dump())  # It refuses unknown ones.
        for name, value in service["environment"].items():
            assert "PASSWORD" not in name or re.fullmatch(r"\$\{\w+:\?.*\}", value), name
        for volume in service["volumes"]:
            assert not volume.startswith("./") or (ROOT / volume.partition(":")[0]).is_file()


def test_the_builder_gets_every_file_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {project["project"]["readme"], "hatch_build.py", *wheel["packages"]}
    needed |= {*wheel["force-include"], *wheel["shared-data"]}
    sent = re.findall(r"^!(.*?)(?:/\*.*)?$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert needed <= set(sent)


def test_the_health_check_passes_only_while_the_service_answers(sqlite_workspace):
    _, *arguments = json.loads(re.search(r"^ +CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        check = [sys.executable, *(each.replace("8000", port) for each in arguments)]
        server = uvicorn.Server(uvicorn.Config(create_app(sqlite_workspace), log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert subprocess.run(check).returncode == 0
            sqlite_workspace.db.dispose()
            sqlite_workspace.home.rename(sqlite_workspace.home.with_name("lost"))
            assert subprocess.run(check).returncode == 1
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.slow
@pytest.mark.parametrize("succeeds", [True, False])
def test_old_backups_go_only_after_a_new_one_is_made(fairplay, sqlite_workspace, succeeds):
    programs, backups = fairplay.folder / "bin", fairplay.folder / "backups"
    programs.mkdir()
    backups.mkdir()
    # A `sleep` that fails ends the script's loop after its first round.
    backup = f'exec "{sys.executable}" -m fairplay "$@"' if succeeds else "false"
    for name, text in ("sleep", "false"), ("fairplay", backup):
        (programs / name).write_text(f"#!/bin/sh\n{text}\n")
        (programs / name).chmod(0o755)
    for name, days in ("2020-01-01.db", 15), ("2020-01-03.db", 13), ("before-upgrade.db", 99):
        (backups / name).touch()
        os.utime(backups / name, (time.time() - days * 86_400,) * 2)
    env = fairplay.env | {"PATH": f"{programs}:{os.environ['PATH']}"}
    subprocess.run([ROOT / "config/container/daily-backups", backups], env=env)
    sizes = {path.name: path.stat().st_size for path in backups.iterdir()}
    assert {"2020-01-03.db", "before-upgrade.db"} < set(sizes)
    assert ("2020-01-01.db" not in sizes, any(sizes.values())) == (succeeds, succeeds)
