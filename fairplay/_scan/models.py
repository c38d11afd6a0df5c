"""What scans learn, kept in the home as JSON, which unlike a pickle holds no code."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from fairplay._detect.examiner import Norms
from fairplay._detect.learning import learn_ordinary_play, training_tables
from fairplay._detect.model import MODEL_VERSION, OrdinaryPlay
from fairplay._detect.site import MovesLoader, Site
from fairplay._records.moves import ROWS_VERSION
from fairplay._scan.files import whole_file

_Learned = TypeVar("_Learned", OrdinaryPlay, Norms)


def site_model(home: Path, site: Site, load: MovesLoader) -> tuple[str, OrdinaryPlay | None]:
    """The model and its name, which is made from its version and the tables that it learns from.

    It is fitted unless it is stored already, and is None if there is too little play.
    """
    tables = training_tables(site)
    digest = hashlib.sha256("".join(site.tables["digest"].iloc[tables]).encode()).hexdigest()
    name = f"v{MODEL_VERSION}.{ROWS_VERSION}-{digest[:20]}"
    model = stored_model(home, name)
    if model is None and (model := learn_ordinary_play(site, tables, load)):
        _store(model_path(home, name), model)
    return name, model


def model_path(home: Path, name: str) -> Path:
    return home / "cache" / "models" / f"{name}.json"


def norms_path(home: Path, name: str) -> Path:
    return home / "cache" / "norms" / f"{name}-v{MODEL_VERSION}.json"


def stored_model(home: Path, name: str) -> OrdinaryPlay | None:
    return _read(model_path(home, name), OrdinaryPlay)


def store_norms(home: Path, name: str, norms: Norms) -> None:
    _store(norms_path(home, name), norms)


def stored_norms(home: Path, name: str) -> Norms | None:
    return _read(norms_path(home, name), Norms)


def _store(path: Path, learned: OrdinaryPlay | Norms) -> None:
    text = msgspec.json.encode(learned, enc_hook=lambda array: (array.tolist(), array.dtype.name))
    with whole_file(path) as file:
        file.write(msgspec.json.encode((hashlib.sha256(text).hexdigest(), msgspec.Raw(text))))


def _read(path: Path, kind: type[_Learned]) -> _Learned | None:
    """None for a file that is missing or damaged."""
    try:
        digest, text = msgspec.json.decode(path.read_bytes(), type=tuple[str, msgspec.Raw])
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    if hashlib.sha256(text).hexdigest() != digest:
        return None
    return msgspec.json.decode(text, type=kind, dec_hook=lambda _, stored: np.array(*stored))
