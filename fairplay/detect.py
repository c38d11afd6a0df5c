"""Write a detector of your own. Name it in ``detect.detectors``, or pass it to `Site.backtest`."""

from fairplay._detectors.interface import Citation, Detector, Finding, Signal
from fairplay._detectors.site_data import SiteData

__all__ = ["Citation", "Detector", "Finding", "Signal", "SiteData"]
