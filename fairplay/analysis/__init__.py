"""`fairplay.Site`: opening a site, backtests and the demo.

It may call the scan's detection, and never writes to a site's database.
"""
