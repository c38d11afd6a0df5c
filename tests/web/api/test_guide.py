import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.served import command_in, serving
from tests.support import missing

DOCS = Path(__file__).resolve().parents[3] / "docs"


@pytest.mark.slow
def test_the_game_servers_guide_works_as_written(tmp_path):
    if not shutil.which("curl"):
        missing("curl is not installed")
    guide = (DOCS / "how-to/game-server.md").read_text("utf-8")
    _, check, table, void, report, feed, appeal, reading = re.findall(
        r"```sh\n(.*?)```", guide, re.DOTALL
    )
    with serving(command_in(tmp_path, None, "nightly.enabled = false")) as service:
        url, token = service.client.base_url.join("/api/v1"), service.tokens["server"]
        env = {"URL": str(url), "AUTH": f"Authorization: Bearer {token}", "no_proxy": "*"}

        def run(example):
            shell = ["sh", "-ec", example]
            return json.loads(subprocess.check_output(shell, env=service.command.env | env))

        assert run(check)["groups"] == [["mina", "joon"]]
        assert json.dumps(run(table)) in guide
        assert json.dumps(run(void)) in guide
        service.decide(run(report)["case_id"], "warn")
        assert [action["type"] for action in run(feed)["items"]] == ["warn", "warn"]
        assert run(appeal)["status"] == "open"
        ratings, stored = map(run, reading.splitlines())
        assert (ratings["next"], stored["table_id"]) == (None, "t501")
