"""Fairplay: ratings and collusion detection for a Seotda site.

The public interface is the command line, the ``seotda`` package, `fairplay.charts`,
`fairplay.detect` and the names in ``__all__``; `open` is the place to start. Every module whose
name starts with an underscore is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fairplay._errors import FairplayError

__all__ = ["Backtest", "FairplayError", "SelfCheck", "Site", "open", "open_demo"]

if TYPE_CHECKING:
    from fairplay._analysis.backtest import Backtest
    from fairplay._analysis.opening import open, open_demo
    from fairplay._analysis.site import Site
    from fairplay._selfcheck.report import SelfCheck
else:
    # These need pandas and SQLAlchemy, which `fairplay --help` must not wait for.
    _MODULES = {
        "Backtest": "_analysis.backtest",
        "SelfCheck": "_selfcheck.report",
        "Site": "_analysis.site",
        "open": "_analysis.opening",
        "open_demo": "_analysis.opening",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fairplay' has no attribute {name!r}")
        return getattr(import_module(f"fairplay.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
