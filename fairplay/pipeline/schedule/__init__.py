"""This package starts the service's nightly scan, and the scans that admins request."""
