"""Fairplay as a user gets it: installed from a wheel, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.detect.sites import farm
from tests.support import write_records

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_that_a_scan_and_the_demo_need(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = set(wheel.namelist())
    sources = (path for path in (ROOT / "fairplay").rglob("*.*") if path.suffix != ".pyc")
    cached = (".nbi", ".nbc")
    assert {p.relative_to(ROOT).as_posix() for p in sources if p.suffix not in cached} <= packed

    env = {name: value for name, value in os.environ.items() if not name.startswith("FAIRPLAY_")}
    env |= {"PYTHONPATH": str(tmp_path / "installed"), "FAIRPLAY_HOME": str(tmp_path / "home")}

    def python(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(
            command, cwd=tmp_path, env=env | {"TMPDIR": str(tmp_path)}, text=True
        )

    places = python("-c", "import fairplay, seotda; print(fairplay.__file__, seotda.__file__)")
    assert places.count(str(tmp_path / "installed")) == 2
    assert "provable groups caught, and 0 innocent accounts" in python("-m", "fairplay", "demo")
    assert not (tmp_path / "home").exists()  # The demo has a home of its own.
    site = write_records(tmp_path / "site.jsonl", farm())
    (flag,) = json.loads(python("-m", "fairplay", "scan", site, "--format", "json"))
    assert flag["beneficiary"] == "boss"
