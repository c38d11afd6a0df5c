"""This module reads settings from environment variables, such as FAIRPLAY_SITE_TIME_ZONE.

No error quotes a variable's value, because the value may be a secret.
"""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field

from fairplay.core.errors import SettingsError

_PREFIX = "FAIRPLAY_"
# These variables say where the data and the settings file are. They are not settings themselves.
_LOCATIONS = ("FAIRPLAY_HOME", "FAIRPLAY_DATABASE_URL", "FAIRPLAY_CONFIG")
# The test suite reads FAIRPLAY_TEST_*. Kubernetes sets the others in every container, for each
# service whose name begins with "fairplay".
_OF_OTHER_PROGRAMS = re.compile(
    r"FAIRPLAY_(TEST_\w+|(\w+_)?(SERVICE_HOST|SERVICE_PORT\w*|PORT|PORT_\d+_\w+))"
)


@dataclass(frozen=True, slots=True)
class Variable:
    """An environment variable that gives a value to one setting."""

    name: str
    section: str
    setting: str
    value: object = field(repr=False)


def variable_name(section: str, setting: str) -> str:
    """Return the name of a setting's environment variable.

    >>> variable_name("oidc", "client_secret")
    'FAIRPLAY_OIDC_CLIENT_SECRET'
    """
    return f"{_PREFIX}{section}_{setting}".upper()


def read_variables(
    environment: Mapping[str, str], defaults: Mapping[str, Mapping[str, object]]
) -> list[Variable]:
    """Return the settings that the environment gives. ``defaults`` has every setting, by section.

    A text setting takes its variable as it is, and any other is written as in the TOML file. An
    unknown FAIRPLAY_ variable raises `SettingsError`, so that a misspelt one is not ignored.
    """
    keys = {variable_name(s, name): (s, name) for s in defaults for name in defaults[s]}
    variables = []
    for name in sorted(name for name in environment if name.startswith(_PREFIX)):
        text = environment[name]
        if text and name in keys:
            section, setting = keys[name]
            is_text = isinstance(defaults[section][setting], str)
            value = text if is_text else _parse_toml_value(name, text)
            variables.append(Variable(name, section, setting, value))
        elif text and name not in _LOCATIONS and not _OF_OTHER_PROGRAMS.fullmatch(name):
            known = [each.removeprefix(_PREFIX) for each in (*keys, *_LOCATIONS)]
            close = difflib.get_close_matches(name.removeprefix(_PREFIX), known, n=1, cutoff=0.7)
            advice = f"did you mean {_PREFIX}{close[0]}?" if close else "unset it or rename it"
            raise SettingsError(f"the environment variable {name} is not a setting ({advice})")
    return variables


def _parse_toml_value(name: str, text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        raise SettingsError(
            f'{name}: write the value as in the settings file, such as 30, true or ["a", "b"]'
        ) from None
