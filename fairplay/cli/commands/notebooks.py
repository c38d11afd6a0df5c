"""``fairplay notebooks`` copies the analysts' notebooks to a folder, and starts JupyterLab."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fairplay.cli.output import counted, note
from fairplay.core.errors import FairplayError

_PACKAGE = Path(__file__).resolve().parents[2]
_IN_A_WHEEL, _IN_A_CHECKOUT = _PACKAGE / "_notebooks", _PACKAGE.parent / "notebooks"
_EXTRA = ("jupyterlab", "ipykernel", "matplotlib")


def notebooks(
    lab_options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- OPTION...]", help="For JupyterLab, such as --no-browser."),
    ] = None,
    folder: Annotated[Path, typer.Option(help="Where your copies are kept.")] = Path("notebooks"),
    demo: Annotated[
        bool, typer.Option("--demo", help="Use simulated data, even if there is a scanned site.")
    ] = False,
    copy_only: Annotated[
        bool, typer.Option("--copy-only", help="Copy the notebooks, and start nothing.")
    ] = False,
) -> None:
    """Open the analysts' notebooks in JupyterLab.

    They read your site, or simulated data if it has never been scanned. Those that the folder
    lacks are copied there, and none is ever overwritten.
    """
    if not copy_only and (lacking := [name for name in _EXTRA if not find_spec(name)]):
        raise FairplayError(
            f"the notebooks need {', '.join(lacking)}. Install Fairplay with its `notebooks`"
            " extra; in a checkout, that is: pip install '.[notebooks]'"
        )
    note(f"Copied {counted(_copy_missing(folder), 'notebook')} to {folder.absolute()}.")
    if not copy_only:
        environment = _environment(demo)
        lab = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder.absolute()}"]
        # JupyterLab takes this process's place, so that Ctrl-C and its exit status are its own.
        os.execve(sys.executable, [*lab, *(lab_options or ())], environment)


def _copy_missing(folder: Path) -> int:
    source = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CHECKOUT
    folder.mkdir(parents=True, exist_ok=True)
    missing = [path for path in source.glob("*.ipynb") if not os.path.lexists(folder / path.name)]
    for path in missing:
        with (folder / path.name).open("xb") as copy:
            copy.write(path.read_bytes())
    return len(missing)


def _environment(demo: bool) -> dict[str, str]:
    """Return JupyterLab's environment variables.

    The site is named by absolute paths, because each notebook runs in its own folder.
    """
    from fairplay.analysis import opening
    from fairplay.core.settings_loading import load_environment
    from fairplay.records.urls import read_url

    with opening.open_demo() if demo else opening.open(or_demo=True) as site:
        note(f"They read {'a simulated site' if site.simulated else 'the site'} in {site.home}.")
    environment = dict(os.environ)
    config, url = (environment.pop(f"FAIRPLAY_{name}", "") for name in ("CONFIG", "DATABASE_URL"))
    if demo:
        # The settings in the environment describe the real site, and not the simulated one.
        environment = {k: v for k, v in environment.items() if not k.startswith("FAIRPLAY_")}
        return environment | {"FAIRPLAY_HOME": str(site.home)}
    environment["FAIRPLAY_HOME"] = str(load_environment().home)
    if config:
        environment["FAIRPLAY_CONFIG"] = str(Path(config).expanduser().absolute())
    if url:
        address = read_url(url, "FAIRPLAY_DATABASE_URL")
        if address.get_backend_name() == "sqlite":
            url = f"sqlite:///{Path(address.database or '').absolute()}"
        environment["FAIRPLAY_DATABASE_URL"] = url
    return environment
