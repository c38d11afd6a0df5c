"""This package runs a scan, which rates the stored tables, detects cheating and publishes both."""
