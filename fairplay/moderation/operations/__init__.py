"""Running the service: health, metrics, scans, quarantine and erasure.

It may import `access`.
"""
