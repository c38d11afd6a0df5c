"""Write a detector of your own. Name it in ``detect.detectors``, or pass it to `Site.backtest`."""

from fairplay.pipeline.detectors.interface import Citation, Detector, Finding, Signal
from fairplay.pipeline.detectors.site_data import SiteData

__all__ = ["Citation", "Detector", "Finding", "Signal", "SiteData"]
