"""This module defines the settings and their defaults, and reads them from a TOML file.

It also reads the environment variables that say where the data and that file are.
"""

import base64
import datetime
import difflib
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    Strict,
    ValidationError,
    field_validator,
    model_validator,
)

from fairplay.core.errors import SettingsError

_NEW_SECRET = "`echo whsec_$(openssl rand -base64 32)`"
_KStep = Annotated[
    tuple[Annotated[int, Field(ge=0)], Annotated[float, Field(gt=0, le=10_000)]], Strict(False)
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class SiteSettings(_Section):
    time_zone: str = "UTC"
    language: Literal["en", "ko"] = "en"

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone, such as 'Asia/Seoul'") from None
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class RatingSettings(_Section):
    start: float = Field(default=1500, ge=-1e6, le=1e6)
    k: Annotated[tuple[_KStep, ...], Strict(False)] = ((0, 60), (10, 40), (20, 20))
    weight_seats: int = Field(default=4, ge=2)

    @field_validator("k")
    @classmethod
    def _rises_from_zero(cls, steps: tuple[_KStep, ...]) -> tuple[_KStep, ...]:
        if not steps or steps[0][0] != 0 or any(a[0] >= b[0] for a, b in pairwise(steps)):
            raise ValueError("table counts must start at 0 and rise, as in [[0, 60], [10, 40]]")
        return steps


class DetectSettings(_Section):
    false_flag_share: float = Field(default=0.02, gt=0, le=0.5)
    window_days: int = Field(default=0, ge=0, le=36_500)  # 0 means the whole history.
    detectors: Annotated[tuple[str, ...], Strict(False)] = ()


class ScanSettings(_Section):
    workers: int = Field(default=0, ge=0, le=256)
    cluster: str = ""

    @property
    def processes(self) -> int:
        """The number of worker processes. If ``workers`` is 0, it is one for each core, up to 8."""
        if hasattr(os, "sched_getaffinity"):
            return self.workers or min(len(os.sched_getaffinity(0)), 8)
        return self.workers or min(os.cpu_count() or 1, 8)


class ModerationSettings(_Section):
    claim_minutes: int = Field(default=20, ge=1, le=100_000)
    reset_never_raises: bool = False
    reports_per_day: int = Field(default=50, ge=1)
    frequent_opponent_tables: int = Field(default=10, ge=1)


class PrivacySettings(_Section):
    keep_addresses_days: int = Field(default=365, ge=0, le=36_500)  # 0 keeps them for ever.
    keep_sanctioned_aliases_days: int = Field(default=730, ge=0, le=36_500)


class ServiceSettings(_Section):
    max_tables_mib: int = Field(default=16, ge=1, le=1024)
    max_page_size: int = Field(default=1000, ge=1, le=100_000)
    lock_timeout_seconds: float = Field(default=15, gt=0, le=3600)
    stale_after_hours: int = Field(default=36, ge=1, le=100_000)
    no_tables_after_hours: int = Field(default=36, ge=0, le=100_000)  # 0 turns this warning off.
    max_quarantined_share: float = Field(default=0.1, ge=0, le=1)


class SqlSettings(_Section):
    """These settings limit how long an import waits for a site's own database."""

    lock_timeout_seconds: float = Field(default=30, gt=0, le=86_400)
    timeout_seconds: float = Field(default=1800, gt=0, le=86_400)


class _ReadingSettings(_Section):
    """How to read the nightly folder. These are the options of `fairplay import`."""

    column: list[str] = []
    ignore: list[str] = []
    unrated: list[str] = []
    split_by: list[str] = []
    game: str = ""
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""
    lowest_wins: bool = False
    decimal: Literal["", "point", "comma"] = ""
    encoding: str = ""
    date: Literal[""] | Annotated[datetime.date, Strict(False)] = ""

    def reading_options(self) -> dict[str, Any]:
        """Return the reading options that are set, by name."""
        return self.model_dump(include=set(_ReadingSettings.model_fields), exclude_defaults=True)


class NightlySettings(_ReadingSettings):
    """The nightly scan and its sources. An empty string means that there is no such source."""

    enabled: bool = True
    at: str = Field(default="04:00", pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")
    folder: str = ""
    sql_url: str = Field(default="", repr=False)
    query: str = ""
    moves_query: str = ""
    results_fallback: bool = False

    @model_validator(mode="after")
    def _has_a_whole_source(self) -> "NightlySettings":
        if bool(self.sql_url) != bool(self.query) or (self.moves_query and not self.query):
            raise ValueError("sql_url and query go together, and moves_query needs both")
        return self


class WebhookSettings(_Section):
    """The webhook that gets alerts. It is off if ``url`` is empty.

    No error quotes either value, since a chat room's URL is a secret too.
    """

    url: str = Field(default="", repr=False)
    secret: str = Field(default="", repr=False)

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        try:
            return url and str(HttpUrl(url))
        except ValidationError:
            raise ValueError("must be an http:// or https:// address") from None

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: str) -> str:
        key = b""
        with suppress(ValueError):
            key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        if secret and len(key) < 24:
            raise ValueError(f"must be 24 bytes or more in base64, as from {_NEW_SECRET}")
        return secret

    @model_validator(mode="after")
    def _can_sign(self) -> "WebhookSettings":
        if self.url and not self.secret:
            raise ValueError(f"url needs a secret to sign with, as from {_NEW_SECRET}")
        return self


class ChatSettings(_Section):
    """The Apprise URLs of the chat services that get alerts. Each URL holds a password."""

    urls: Annotated[tuple[str, ...], Strict(False)] = Field(default=(), repr=False)


class Settings(_Section):
    site: SiteSettings = SiteSettings()
    rating: RatingSettings = RatingSettings()
    detect: DetectSettings = DetectSettings()
    scan: ScanSettings = ScanSettings()
    moderation: ModerationSettings = ModerationSettings()
    privacy: PrivacySettings = PrivacySettings()
    service: ServiceSettings = ServiceSettings()
    sql: SqlSettings = SqlSettings()
    nightly: NightlySettings = NightlySettings()
    webhook: WebhookSettings = WebhookSettings()
    chat: ChatSettings = ChatSettings()


@dataclass(frozen=True, slots=True)
class Environment:
    """Where Fairplay keeps its data, and the settings that it runs under."""

    home: Path
    database_url: str | None
    settings: Settings


def load_environment() -> Environment:
    """Read FAIRPLAY_HOME, FAIRPLAY_DATABASE_URL and FAIRPLAY_CONFIG. An empty one is unset."""
    config = os.environ.get("FAIRPLAY_CONFIG")
    return Environment(
        home=Path(os.environ.get("FAIRPLAY_HOME") or "~/.fairplay").expanduser().absolute(),
        database_url=os.environ.get("FAIRPLAY_DATABASE_URL") or None,
        settings=load_settings(Path(config).expanduser()) if config else Settings(),
    )


def load_settings(path: Path) -> Settings:
    """Read a TOML file. Raises `SettingsError` naming the file and each wrong key."""
    try:
        return Settings.model_validate(tomllib.loads(_decode(path.read_bytes())))
    except OSError as error:
        raise SettingsError(f"{path}: cannot read the settings: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{path}: the settings are not UTF-8 text; save them as that") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        raise SettingsError(f"{path}: {'; '.join(map(_describe, error.errors()))}") from None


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
