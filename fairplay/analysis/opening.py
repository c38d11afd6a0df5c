"""This module finds a site's home and database, and opens them read-only."""

from os import PathLike
from pathlib import Path

from fairplay.analysis.demo import demo_home
from fairplay.analysis.site import Site
from fairplay.core.errors import FairplayError
from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.core.settings_loading import load_environment, load_settings
from fairplay.store.database import NoDatabaseError, open_read_only
from fairplay.store.workspace import Workspace


def open(
    home: str | PathLike[str] | None = None,
    *,
    database_url: str | None = None,
    config: str | PathLike[str] | None = None,
    or_demo: bool = False,
) -> Site:
    """Open a site to read it. Its database is never created, upgraded or written.

    With no ``home``, whatever is not given is found as the command line finds it: in FAIRPLAY_HOME,
    FAIRPLAY_DATABASE_URL and FAIRPLAY_CONFIG. With a ``home`` those are ignored, since they may
    describe another site.

    If ``or_demo`` is true and the site is missing or was never scanned, `open_demo` is used
    instead.
    """
    found = (
        load_environment()
        if home is None
        else Environment(Path(home).expanduser().absolute(), None, Settings())
    )
    settings = found.settings if config is None else load_settings(Path(config).expanduser())
    # Detection stays in this process, because a worker would run the analyst's script again unless
    # the script has a ``__main__`` guard.
    settings = settings.model_copy(update={"scan": ScanSettings(workers=1)})
    try:
        db = open_read_only(found.home, database_url or found.database_url)
    except OSError as error:
        raise FairplayError(f"cannot read {error.filename}: {error.strerror}") from None
    except NoDatabaseError:
        if or_demo:
            return open_demo()
        raise
    site = Site(Workspace(found.home, settings, db))
    if or_demo and site.scanned_at is None:
        site.close()
        return open_demo()
    return site


def open_demo() -> Site:
    """Open a simulated site with simulated decisions. The first use takes about a minute.

    The site is kept in ``~/.cache/fairplay``, or under XDG_CACHE_HOME, and may be deleted. The
    truth about it is in ``site.home / "simulated" / "truth.json"``.
    """
    return open(demo_home())
