"""Fairplay as a user gets it: installed from a wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from fairplay.web.console.links import url
from tests.detection.sites import farm, manuals_detector, walkovers
from tests.served import command_in, serving
from tests.support import write_records
from tests.web.console.harness import Visitor

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    # A machine without a C compiler must get a wheel that works, in plain Python.
    subprocess.run(build, check=True, capture_output=True, env=os.environ | {"CC": "no-compiler"})
    [file] = folder.glob("*-none-any.whl")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", folder / "lib", file], check=True, capture_output=True)
    return file


@pytest.fixture
def installed(wheel, tmp_path):
    command, lib = command_in(tmp_path, None), str(wheel.with_name("lib"))
    command.env |= {"PYTHONPATH": lib, "TMPDIR": str(tmp_path)}
    asked = [sys.executable, "-c", "import fairplay, seotda; print(fairplay, seotda)"]
    assert subprocess.check_output(asked, cwd=tmp_path, env=command.env, text=True).count(lib) == 2
    return command


def test_the_wheel_holds_every_file_and_scans(wheel, installed, tmp_path):
    sources = (path for path in (ROOT / "fairplay").rglob("*.*") if path.suffix != ".pyc")
    with zipfile.ZipFile(wheel) as packed:
        assert {path.relative_to(ROOT).as_posix() for path in sources} <= set(packed.namelist())
        assert any(name.endswith("share/fairplay/fairplay.service") for name in packed.namelist())
    (flag,) = installed.json("scan", write_records(tmp_path / "site.jsonl", farm()))
    assert flag["beneficiary"] == "boss"


def test_the_lead_of_the_manuals_detector_reaches_the_console(installed, tmp_path):
    installed.configure(f"[detect]\ndetectors = ['{manuals_detector(tmp_path)}']\n")
    installed("scan", write_records(tmp_path / "site.jsonl", walkovers()))
    password = installed("user", "add", "ann", "--role", "moderator", "--generate").stdout.strip()
    with (
        serving(installed) as service,
        Visitor(base_url=service.client.base_url.join(url("")), timeout=120) as visitor,
    ):
        visitor.submit("/sign-in", name="ann", password=password)
        for page in visitor.get("/leads"), visitor.get("/account", params={"id": "pupil"}):
            assert "pupil finished behind at 12 of 12 tables." in page.text
