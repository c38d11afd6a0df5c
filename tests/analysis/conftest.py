import os
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import pytest

from fairplay import Site, open_demo

matplotlib.use("agg")


@pytest.fixture(scope="session")
def demo_cache(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch: pytest.MonkeyPatch, tmp_path: Path, demo_cache: Path) -> None:
    """No test sees the site of whoever runs it, and all share one demo."""
    for name in [name for name in os.environ if name.startswith("FAIRPLAY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FAIRPLAY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FAIRPLAY_SCAN_WORKERS", "1")  # Starting workers outweighs this work.
    monkeypatch.setenv("XDG_CACHE_HOME", str(demo_cache))


@pytest.fixture
def demo() -> Iterator[Site]:
    with open_demo() as site:
        yield site
