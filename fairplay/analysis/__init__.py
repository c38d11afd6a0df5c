"""The analysts' interface: a site as DataFrames, backtests, the self-check and the demo.

This package may run detection, but it never writes to a site's database.
"""
