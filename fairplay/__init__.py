"""Fairplay: ratings and collusion detection for a Seotda site.

The public interface is the command line, the ``seotda`` package, `fairplay.charts`,
`fairplay.detect` and the names in ``__all__``; `open` is the place to start. Every other module is
private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fairplay.core.errors import FairplayError

__all__ = ["Backtest", "FairplayError", "SelfCheck", "Site", "open", "open_demo"]

if TYPE_CHECKING:
    from fairplay.analysis.backtest import Backtest
    from fairplay.analysis.opening import open, open_demo
    from fairplay.analysis.selfcheck.report import SelfCheck
    from fairplay.analysis.site import Site
else:
    # These need pandas and SQLAlchemy, which `fairplay --help` must not wait for.
    _MODULES = {
        "Backtest": "analysis.backtest",
        "SelfCheck": "analysis.selfcheck.report",
        "Site": "analysis.site",
        "open": "analysis.opening",
        "open_demo": "analysis.opening",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fairplay' has no attribute {name!r}")
        return getattr(import_module(f"fairplay.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
