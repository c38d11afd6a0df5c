"""The notebooks, the command that opens them, and the examples in the manual."""

import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from fairplay.pipeline.scan.stages import run_scan
from tests.support import import_records, minute, results_table

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
MANUAL = (ROOT / "docs/how-to/analyst.md").read_text(encoding="utf-8")
FRAMES_PAGE = (ROOT / "docs/reference/frames.md").read_text(encoding="utf-8")


def outputs_of(notebook, folder):
    """Raises if a cell does."""
    NotebookClient(notebook, timeout=None).execute(cwd=folder)
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_kept_without_outputs_and_runs_on_the_demo(path, demo, tmp_path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    outputs = outputs_of(notebook, tmp_path)
    drawing = [cell for cell in notebook.cells if re.search(r"charts\.(?!use)|\.plot", cell.source)]
    assert drawing
    for cell in drawing:
        assert any("image/png" in output.get("data", ()) for output in cell.outputs), cell.source
    complaints = "".join(output.text for output in outputs if output.get("name") == "stderr")
    assert not [line for line in re.findall(r"\w+Warning: .*", complaints) if "Glyph" not in line]
    assert not (tmp_path / "home").exists()


def test_the_notebooks_run_on_a_small_honest_site_of_results(sqlite_workspace, demo, tmp_path):
    tables = [results_table(n, [f"a{n % 3}", f"b{n % 2}"], ended_at=minute(n)) for n in range(4)]
    import_records(sqlite_workspace, tables)
    run_scan(sqlite_workspace)
    cells = [
        cell for path in NOTEBOOKS[:4] + NOTEBOOKS[5:] for cell in nbformat.read(path, 4).cells
    ]
    joined = nbformat.v4.new_notebook()
    joined.cells = [nbformat.v4.new_code_cell(c.source) for c in cells if c.cell_type == "code"]
    printed = "".join(output.get("text", "") for output in outputs_of(joined, tmp_path))
    assert "0 flags cite 0 of 4 tables." in printed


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
    assert "Copied 6 notebooks" in fairplay("notebooks", "--copy-only").stderr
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
