"""The service's schedule, which starts the nightly scan and the scans that admins request."""
