"""The notebooks, the command that opens them, and the examples in the manual."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from fairplay import FairplayError
from fairplay.pipeline.scan.stages import run_scan
from tests.support import import_records, minute, results_table

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
MANUAL = (ROOT / "docs/how-to/analyst.md").read_text(encoding="utf-8")
FRAMES_PAGE = (ROOT / "docs/reference/frames.md").read_text(encoding="utf-8")


# The self-check's cost grows with the pairs that it tries. Its own tests cover its accuracy, so a
# small sample of the pairs is enough here.
SMALL_SELFCHECK = """
from fairplay.analysis.selfcheck import running

class FewTrials(running.Trials):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unflagged = self.unflagged[::150]

running.Trials = FewTrials
"""
# By default, each chart is drawn twice to trim its margins, and each `%reset` searches all the
# libraries' objects for garbage.
QUICK_KERNEL = """
%config InlineBackend.print_figure_kwargs = {"bbox_inches": None, "dpi": 50}
import gc
gc.freeze()
"""


@pytest.fixture(scope="module")
def kernel():
    """The notebooks share one kernel, which saves the time of its imports."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)()


def run_notebooks(kernel, paths, folder):
    """Run every cell, and return each notebook's code cells by its name. A failing cell raises.

    No variable carries over from one notebook to the next.
    """
    cells = {
        path.stem: [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        for path in paths
    }
    variables = {name: os.environ[name] for name in ("FAIRPLAY_HOME", "XDG_CACHE_HOME")}
    set_up = f"import os; os.environ.update({variables!r}); os.chdir({str(folder)!r})"
    joined = nbformat.v4.new_notebook()
    joined.cells = [nbformat.v4.new_code_cell(set_up + SMALL_SELFCHECK + QUICK_KERNEL)]
    for own in cells.values():
        joined.cells += [nbformat.v4.new_code_cell("%reset -f"), *own]
    client = NotebookClient(joined, kernel, timeout=None)
    client.execute()
    client.kc.stop_channels()
    return cells


def text_of(cells):
    outputs = [output for cell in cells for output in cell.outputs]
    return "\n".join(each.get("text") or each.data["text/plain"] for each in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_kept_without_outputs_and_imports_only_the_public_api(path):
    cells = nbformat.read(path, 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    modules = re.findall(r"(?:from|import) fairplay\.(\w+)", "\n".join(c.source for c in cells))
    assert set(modules) <= {"charts", "detect"}


def test_every_notebook_runs_on_the_demo(kernel, demo, tmp_path):
    notebooks = run_notebooks(kernel, NOTEBOOKS, tmp_path)
    for name, cells in notebooks.items():
        drawing = [cell for cell in cells if re.search(r"charts\.(?!use)|\.plot", cell.source)]
        assert drawing, name
        for cell in drawing:
            assert any("image/png" in each.get("data", ()) for each in cell.outputs), cell.source
        warnings = re.findall(r"\w+Warning: .*", text_of(cells))
        assert not [line for line in warnings if "Glyph" not in line]
    assert not (tmp_path / "home").exists()
    # Each step of the two investigations shows something. A case needs no verdict and no gift.
    for cell in notebooks["2-one-case"] + notebooks["7-one-account"]:
        assert "Empty DataFrame" not in text_of([cell]) or re.search("verdicts|gifts", cell.source)


def test_the_notebooks_run_on_a_small_honest_site_of_results(
    kernel, sqlite_workspace, demo, tmp_path
):
    tables = [results_table(n, [f"a{n % 3}", f"b{n % 2}"], ended_at=minute(n)) for n in range(4)]
    import_records(sqlite_workspace, tables)
    run_scan(sqlite_workspace)
    reading_the_site = [path for path in NOTEBOOKS if path.stem != "5-your-own-results"]
    notebooks = run_notebooks(kernel, reading_the_site, tmp_path)
    assert "0 flags cite 0 of 4 tables." in text_of(notebooks["4-trend"])


def test_the_investigations_give_what_the_commands_print(fairplay, demo):
    shutil.copytree(demo.home, fairplay.home)
    flag = demo.flags(kind="boosting").iloc[0]
    account, table_id = flag["accounts"][0], flag["tables"][0]
    assert demo.review(table_id) == fairplay.json("review", table_id)
    assert [demo.account_audit(account)] == fairplay.json("explain", account, "--audit")
    assert demo.connections(account)["items"] == fairplay.json("connections", account) != []
    for investigate in demo.review, demo.account_audit, demo.connections:
        with pytest.raises(FairplayError, match="unheard-of"):
            investigate("unheard-of")


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), names := {})
    names["site"].close()
    assert "sanctioned" in capsys.readouterr().out
    assert (tmp_path / "suspect.png").exists()


def test_the_manual_lists_just_the_columns_of_each_frame(demo):
    sections = re.findall(r"## `(\w+)\(.*?\n(.*?)(?=\n##|\Z)", FRAMES_PAGE, re.DOTALL)
    assert len(sections) == 16
    for name, section in sections:
        listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| `.*?\|", section, re.MULTILINE)))
        options = {"odds": True} if name == "decisions" else {}
        options |= {} if name in ("scans", "audit") else {"account": []}
        assert sorted(listed) == sorted(getattr(demo, name)(**options))


def test_the_command_restores_missing_notebooks_and_spares_edited_ones(fairplay, tmp_path):
    assert "Copied 7 notebooks" in fairplay("notebooks", "--copy-only").stderr
    edited, deleted = (tmp_path / "notebooks" / path.name for path in NOTEBOOKS[:2])
    edited.write_text("mine")
    deleted.unlink()
    assert "Copied 1 notebook " in fairplay("notebooks", "--copy-only").stderr
    assert (edited.read_text(), deleted.read_bytes()) == ("mine", NOTEBOOKS[1].read_bytes())


def test_the_command_explains_a_missing_extra(tmp_path):
    code = "import sys; sys.modules['jupyterlab'] = None; from fairplay.cli.app import main; main()"
    command = [sys.executable, "-c", code, "notebooks"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "need jupyterlab. Install Fairplay with its `notebooks` extra" in done.stderr


def test_the_command_hands_the_site_to_jupyterlab(fairplay, sqlite_workspace, demo, tmp_path):
    fairplay.needs_own_process = True  # JupyterLab takes the place of the command's process.
    run_scan(sqlite_workspace)
    # It is found before the real one, which would wait for a browser.
    stand_in = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
    (tmp_path / "jupyterlab.py").write_text(stand_in)
    fairplay.env |= {"FAIRPLAY_HOME": "home", "FAIRPLAY_DATABASE_URL": "sqlite:///home/fairplay.db"}

    options, given = json.loads(fairplay("notebooks", "--", "--no-browser").stdout)
    assert options == [f"--ServerApp.root_dir={tmp_path / 'notebooks'}", "--no-browser"]
    assert given["FAIRPLAY_HOME"] == str(tmp_path / "home")
    assert given["FAIRPLAY_DATABASE_URL"] == f"sqlite:///{tmp_path / 'home' / 'fairplay.db'}"

    _, given = json.loads(fairplay("notebooks", "--demo").stdout)
    assert given["FAIRPLAY_HOME"] == str(demo.home)
    assert "FAIRPLAY_DATABASE_URL" not in given
