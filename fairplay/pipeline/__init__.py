"""This package does the batch work: imports, scans, the nightly schedule and alerts.

It also runs analysts' detectors, and the worker processes that all this work uses.
"""
