"""This package serves the site's operators: health, metrics, scans, quarantine and erasure.

It may import `access`.
"""
