"""This module caches the model that a scan trains, and the results of its statistical tests.

Everything lies in a folder that is named for the code's version and for the training tables, so a
result is never read under another model than the one that made it.
"""

from collections import UserDict
from pathlib import Path

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.store.cache.files import cache_folder, read_value, write_value
from fairplay.store.cache.keys import CODE_VERSION, key_of


def model_name(site: SiteArrays) -> str:
    """Return the cache key of the model for the site's training tables."""
    return f"{CODE_VERSION}-{key_of(site.digest[site.training_pool].tobytes(), site.width)[:16]}"


def model_folder(home: Path, name: str) -> Path:
    return cache_folder(home, "models") / name


def stored_model(home: Path, name: str) -> ChoiceNetwork | None:
    """Return the network, or None if it is missing, is damaged, or was made by other code."""
    current = name.startswith(CODE_VERSION)
    return read_value(model_folder(home, name) / "model", ChoiceNetwork) if current else None


class ResultCache(UserDict[int, bytes]):
    """This cache holds the results of statistical tests from earlier scans, by cache key.

    Only the results that this scan reads are kept for the next scan.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.data = read_value(path, dict[int, bytes]) or {}
        self._path, self._used = path, dict[int, bytes]()

    def __getitem__(self, key: int) -> bytes:
        self._used[key] = result = self.data[key]
        return result

    def save(self) -> None:
        write_value(self._path, self._used)
