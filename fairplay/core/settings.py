"""This module defines the settings. `settings_loading` reads them.

The manual's reference is generated from each section's docstring and each field's description. A
field with ``repr=False`` holds a secret.
"""

import base64
import datetime
import os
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

OIDC_CALLBACK = "/console/sso/callback"
_LOOPBACK_HOSTS = ("127.0.0.1", "[::1]", "localhost")
_NEW_SECRET = "`echo whsec_$(openssl rand -base64 32)`"
_Texts = Annotated[tuple[str, ...], Strict(False)]
_KStep = Annotated[
    tuple[Annotated[int, Field(ge=0)], Annotated[float, Field(gt=0, le=10_000)]], Strict(False)
]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class SiteSettings(_Section):
    """These settings say where the site is, and which language its players read."""

    time_zone: str = Field(
        default="UTC",
        description="The site's time zone, such as `Asia/Seoul`. It applies to times that carry"
        " no offset, to dates without a time, and to the nightly scan.",
    )
    language: Literal["en", "ko"] = Field(
        default="en",
        description="The language of messages to players, of alerts and of evidence files.",
    )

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
    """These settings define the Elo ratings."""

    start: float = Field(
        default=1500,
        ge=-1e6,
        le=1e6,
        description="The rating at which every account begins in each game, and to which a reset"
        " returns it.",
    )
    k: Annotated[tuple[_KStep, ...], Strict(False)] = Field(
        default=((0, 60), (10, 40), (20, 20)),
        description="The K factor, as pairs of a number of finished tables and the K that"
        " applies from that number on. The numbers start at 0 and rise.",
    )
    weight_seats: int = Field(
        default=4,
        ge=2,
        description="A table weighs more in the ratings with each seat, up to this number of"
        " seats.",
    )

    @field_validator("k")
    @classmethod
    def _rises_from_zero(cls, steps: tuple[_KStep, ...]) -> tuple[_KStep, ...]:
        if not steps or steps[0][0] != 0 or any(a[0] >= b[0] for a, b in pairwise(steps)):
            raise ValueError("table counts must start at 0 and rise, as in [[0, 60], [10, 40]]")
        return steps


class DetectSettings(_Section):
    """These settings control what a scan examines and flags."""

    false_flag_share: float = Field(
        default=0.02,
        gt=0,
        le=0.5,
        description="The share of false flags that you accept in the queue. Weaker findings"
        " become leads.",
    )
    window_days: int = Field(
        default=0,
        ge=0,
        le=36_500,
        description="Detection examines only the tables of this many days, counted back from the"
        " newest table. 0 means the whole history. Ratings always count every table.",
    )
    detectors: _Texts = Field(
        default=(),
        description="Your own detectors, each as `module:Class` or `path/to/file.py:Class`.",
    )


class ScanSettings(_Section):
    """These settings say where a scan does its work."""

    workers: int = Field(
        default=0,
        ge=0,
        le=256,
        description="The number of worker processes. 0 means one for each core, up to 8.",
    )
    cluster: str = Field(
        default="",
        description="The address of a Dask scheduler on which to run detection, such as"
        " `tcp://scheduler:8786`. If it is empty, detection runs on this machine.",
    )

    @property
    def processes(self) -> int:
        """The number of worker processes. If ``workers`` is 0, it is one for each core, up to 8."""
        if hasattr(os, "sched_getaffinity"):
            return self.workers or min(len(os.sched_getaffinity(0)), 8)
        return self.workers or min(os.cpu_count() or 1, 8)


class ModerationSettings(_Section):
    """These settings are the rules for claims, reports and decisions."""

    claim_minutes: int = Field(
        default=20,
        ge=1,
        le=100_000,
        description="A moderator's claim on a case ends after this many minutes.",
    )
    reset_never_raises: bool = Field(
        default=False,
        description="If this is true, a reset does not change a rating that is below"
        " `rating.start`.",
    )
    reports_per_day: int = Field(
        default=50, ge=1, description="The most reports that one player may send in 24 hours."
    )
    frequent_opponent_tables: int = Field(
        default=10,
        ge=1,
        description="A moderator may not decide a case about an opponent whom the moderator's"
        " own account has met at this many tables.",
    )


class PrivacySettings(_Section):
    """These settings say how long personal data is kept."""

    keep_addresses_days: int = Field(
        default=365,
        ge=0,
        le=36_500,
        description="The service erases the addresses and devices of tables that are older than"
        " this many days. 0 keeps them for ever.",
    )
    keep_sanctioned_aliases_days: int = Field(
        default=730,
        ge=0,
        le=36_500,
        description="A sanctioned account keeps the aliases of its addresses and devices for"
        " this many days, so that Fairplay can notice when the person returns.",
    )


class ServiceSettings(_Section):
    """These settings are the limits of `fairplay serve`, and of its health check."""

    max_tables_mib: int = Field(
        default=16,
        ge=1,
        le=1024,
        description="The largest body that `POST /api/v1/tables` accepts, in MiB.",
    )
    max_page_size: int = Field(
        default=1000,
        ge=1,
        le=100_000,
        description="The most items on one page of a list in the HTTP API.",
    )
    lock_timeout_seconds: float = Field(
        default=15,
        gt=0,
        le=3600,
        description="A request that has waited this many seconds for its turn to write is"
        " answered with 503.",
    )
    stale_after_hours: int = Field(
        default=36,
        ge=1,
        le=100_000,
        description="The service reports a problem when no scan has succeeded for this many hours.",
    )
    no_tables_after_hours: int = Field(
        default=36,
        ge=0,
        le=100_000,
        description="The service reports a problem when no table has been stored for this many"
        " hours. 0 turns this warning off.",
    )
    max_quarantined_share: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="The service reports a problem when more than this share of the recent new"
        " records is in quarantine.",
    )


class SqlSettings(_Section):
    """These settings limit how long an import waits for a site's own database."""

    lock_timeout_seconds: float = Field(
        default=30,
        gt=0,
        le=86_400,
        description="An import fails when it has waited this many seconds for a lock or a"
        " connection.",
    )
    timeout_seconds: float = Field(
        default=1800,
        gt=0,
        le=86_400,
        description="An import fails when its queries have taken this many seconds.",
    )


class _ReadingSettings(_Section):
    """How to read the nightly folder. These are the options of `fairplay import`."""

    column: list[str] = Field(
        default=[],
        description="The titles that the folder's files use for Fairplay's columns, each written"
        " as for `fairplay import --column`.",
    )
    ignore: list[str] = Field(
        default=[],
        description="The columns or JSON fields in the folder's files that have no effect on the"
        " results.",
    )
    unrated: list[str] = Field(
        default=[], description="The values that mark a table as unrated, each as `TITLE=VALUE`."
    )
    split_by: list[str] = Field(
        default=[], description="The columns in which all the rows of one table must agree."
    )
    game: str = Field(
        default="", description="The game of the tables in a sheet that does not name one."
    )
    date_order: Literal["", "dmy", "mdy", "ymd"] = Field(
        default="",
        description="The order of day, month and year in dates that could be read in several ways.",
    )
    lowest_wins: bool = Field(
        default=False, description="If this is true, the lowest score wins a table."
    )
    decimal: Literal["", "point", "comma"] = Field(
        default="", description="The decimal mark of numbers that could be read in two ways."
    )
    encoding: str = Field(
        default="",
        description="The text encoding of the folder's files. If it is empty, Fairplay detects it.",
    )
    date: Literal[""] | Annotated[datetime.date, Strict(False)] = Field(
        default="", description="The date of the tables in a sheet that has no dates."
    )

    def reading_options(self) -> dict[str, Any]:
        """Return the reading options that are set, by name."""
        return self.model_dump(include=set(_ReadingSettings.model_fields), exclude_defaults=True)


class NightlySettings(_ReadingSettings):
    """The nightly scan and its sources. An empty string means that there is no such source."""

    enabled: bool = Field(
        default=True, description="If this is true, `fairplay serve` imports and scans once a day."
    )
    at: str = Field(
        default="04:00",
        pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$",
        description="The time at which the nightly scan starts, as `HH:MM` in the site's time"
        " zone.",
    )
    folder: str = Field(
        default="",
        description="A folder whose new and changed files are imported before the nightly scan.",
    )
    sql_url: str = Field(
        default="",
        repr=False,
        description="The URL of the site's own database, from which tables are imported before"
        " the nightly scan. It needs `query`.",
    )
    query: str = Field(
        default="", description="The file that holds the query for tables in `sql_url`."
    )
    moves_query: str = Field(
        default="",
        description="The file that holds the query for moves, if `sql_url` stores one row for"
        " each move.",
    )
    results_fallback: bool = Field(
        default=False,
        description="If this is true, a table whose moves do not replay is stored with its ranks"
        " alone, and does not go to quarantine.",
    )

    @model_validator(mode="after")
    def _has_a_whole_source(self) -> "NightlySettings":
        if bool(self.sql_url) != bool(self.query) or (self.moves_query and not self.query):
            raise ValueError("sql_url and query go together, and moves_query needs both")
        return self


class WebhookSettings(_Section):
    """The webhook that gets alerts. It is off if ``url`` is empty.

    No error quotes either value, since a chat room's URL is a secret too.
    """

    url: str = Field(
        default="",
        repr=False,
        description="The URL to which the service posts alerts. If it is empty, nothing is posted.",
    )
    secret: str = Field(
        default="",
        repr=False,
        description="The key that signs each alert. Make one with `echo whsec_$(openssl rand"
        " -base64 32)`.",
    )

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

    urls: _Texts = Field(
        default=(),
        repr=False,
        description="The Apprise URLs of the chat rooms that get alerts, such as"
        " `discord://WEBHOOK_ID/WEBHOOK_TOKEN`. They need the `chat` extra.",
    )


class OidcSettings(_Section):
    """These settings turn on single sign-on to the console, through OpenID Connect."""

    issuer: str = Field(
        default="",
        description="The provider's issuer URL, exactly as its discovery document gives it. If"
        " it is empty, single sign-on is off.",
    )
    client_id: str = Field(
        default="", description="The client id that the provider gave to Fairplay."
    )
    client_secret: str = Field(
        default="", repr=False, description="The client secret that the provider gave to Fairplay."
    )
    redirect_url: str = Field(
        default="",
        description="The address to which the provider sends people back, such as"
        " `https://fairplay.example/console/sso/callback`. Register the same address"
        " with the provider.",
    )
    scopes: _Texts = Field(
        default=("openid", "profile"),
        description="The scopes that Fairplay asks for. Add the scope that releases"
        " `role_claim`, if the provider needs one.",
    )
    name_claim: str = Field(
        default="preferred_username",
        min_length=1,
        description="The claim that gives a person's name in Fairplay. It is read only at the"
        " first sign-in.",
    )
    role_claim: str = Field(
        default="groups",
        min_length=1,
        description="The claim that lists a person's groups or roles. A dot leads into a nested"
        " claim, as in `realm_access.roles`.",
    )
    admins: _Texts = Field(
        default=(), description="The values of `role_claim` that make a person an admin."
    )
    moderators: _Texts = Field(
        default=(), description="The values of `role_claim` that make a person a moderator."
    )
    analysts: _Texts = Field(
        default=(),
        description="The values of `role_claim` that make a person an analyst. A person who"
        " matches none of the three lists cannot sign in.",
    )

    @field_validator("issuer", "redirect_url")
    @classmethod
    def _is_encrypted(cls, url: str) -> str:
        if not url:
            return url
        with suppress(ValidationError):
            parts = HttpUrl(url)
            is_encrypted = parts.scheme == "https" or parts.host in _LOOPBACK_HOSTS
            if is_encrypted and not (parts.username or parts.query or parts.fragment):
                return url  # The text is kept as it is, because issuers are compared exactly.
        raise ValueError(
            "must be an https:// address without a query or a user (http:// is only for loopback)"
        )

    @field_validator("redirect_url")
    @classmethod
    def _is_the_callback(cls, url: str) -> str:
        if url and HttpUrl(url).path != OIDC_CALLBACK:
            raise ValueError(f"must be the console's host followed by {OIDC_CALLBACK}")
        return url

    @field_validator("scopes")
    @classmethod
    def _asks_for_an_id_token(cls, scopes: tuple[str, ...]) -> tuple[str, ...]:
        if "openid" not in scopes:
            raise ValueError('must include "openid"')
        return scopes

    @model_validator(mode="after")
    def _is_whole(self) -> "OidcSettings":
        needed = "issuer", "client_id", "client_secret", "redirect_url"
        missing = [name for name in needed if not getattr(self, name)]
        if 0 < len(missing) < len(needed):
            raise ValueError(f"single sign-on also needs {' and '.join(missing)}")
        if self.issuer and not (self.admins or self.moderators or self.analysts):
            raise ValueError("nobody could sign in; set admins, moderators or analysts")
        return self


class Settings(_Section):
    site: SiteSettings = SiteSettings()
    rating: RatingSettings = RatingSettings()
    detect: DetectSettings = DetectSettings()
    scan: ScanSettings = ScanSettings()
    moderation: ModerationSettings = ModerationSettings()
    privacy: PrivacySettings = PrivacySettings()
    service: ServiceSettings = ServiceSettings()
    oidc: OidcSettings = OidcSettings()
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
