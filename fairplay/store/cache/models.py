"""What scans learn and remember. All of it lies in a folder named for the code's version and the
tables that the model was learned from, so nothing is read under another model than its own."""

from collections import UserDict
from pathlib import Path

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.store.cache.files import cache_folder, read_value, write_value
from fairplay.store.cache.keys import CODE_VERSION, key_of


def model_name(site: SiteArrays) -> str:
    return f"{CODE_VERSION}-{key_of(site.digest[site.training_pool].tobytes(), site.width)[:16]}"


def model_folder(home: Path, name: str) -> Path:
    return cache_folder(home, "models") / name


def stored_model(home: Path, name: str) -> ChoiceNetwork | None:
    """None if it is missing or damaged, or was made by other code."""
    current = name.startswith(CODE_VERSION)
    return read_value(model_folder(home, name) / "model", ChoiceNetwork) if current else None


class ResultCache(UserDict[int, bytes]):
    """Earlier results, by key. Only those that this scan asks for are kept for the next."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.data = read_value(path, dict[int, bytes]) or {}
        self._path, self._used = path, dict[int, bytes]()

    def __getitem__(self, key: int) -> bytes:
        self._used[key] = result = self.data[key]
        return result

    def save(self) -> None:
        write_value(self._path, self._used)
