"""This package is the analysts' interface: DataFrames, backtests, the self-check and the demo.

It may run detection, but it never writes to a site's database.
"""
