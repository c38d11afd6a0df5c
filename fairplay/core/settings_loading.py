"""This module reads the settings from a TOML file and from the environment, and checks them."""

import difflib
import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import (
    ValidationError,
)

from fairplay.core.errors import SettingsError
from fairplay.core.settings import Environment, Settings
from fairplay.core.variables import Variable, read_variables


def load_environment() -> Environment:
    """Read the FAIRPLAY_ variables. An empty one is unset, and a setting's overrides the file."""
    variables = read_variables(os.environ, Settings().model_dump())
    config = os.environ.get("FAIRPLAY_CONFIG")
    return Environment(
        home=Path(os.environ.get("FAIRPLAY_HOME") or "~/.fairplay").expanduser().absolute(),
        database_url=os.environ.get("FAIRPLAY_DATABASE_URL") or None,
        settings=load_settings(Path(config).expanduser() if config else None, variables),
    )


def load_settings(path: Path | None, variables: Sequence[Variable] = ()) -> Settings:
    """Read a TOML file, and let the variables override it.

    Raises `SettingsError`, which names each wrong key with the file or variable that set it.
    """
    values = _read_toml(path) if path else {}
    for variable in variables:
        if isinstance(section := values.setdefault(variable.section, {}), dict):
            section[variable.setting] = variable.value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = (
            f"{_source_of(problem['loc'], path, variables)}: {_describe(problem)}"
            for problem in error.errors()
        )
        raise SettingsError("; ".join(faults)) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_decode(path.read_bytes()))
    except OSError as error:
        raise SettingsError(f"{path}: cannot read the settings: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{path}: the settings are not UTF-8 text; save them as that") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}") from None


def _source_of(key: tuple[int | str, ...], path: Path | None, variables: Sequence[Variable]) -> str:
    """Name the file or the variable that set a key. A whole section may have several sources."""
    names = [each.name for each in variables if key[:2] == (each.section, each.setting)[: len(key)]]
    if path and (len(key) == 1 or not names):
        names.insert(0, str(path))
    return ", ".join(names)


def changed_settings(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """Return a copy with other values for some ``section.name`` keys, or raise `SettingsError`."""
    values = settings.model_dump()
    for key, value in changes.items():
        section, _, name = key.partition(".")
        values.setdefault(section, {})[name] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError("; ".join(map(_describe, error.errors()))) from None


def _decode(raw: bytes) -> str:
    # Windows editors add a byte-order mark, and PowerShell writes UTF-16.
    return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")


def _describe(problem: Any) -> str:
    """Put a validation error into words, and suggest a setting where a key is misspelt."""
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}"
    sections = Settings().model_dump()
    known = [*sections, *(f"{name}.{field}" for name in sections for field in sections[name])]
    close = difflib.get_close_matches(key, known, n=1)
    return f"{key} is not a setting" + (f" (did you mean {close[0]}?)" if close else "")
