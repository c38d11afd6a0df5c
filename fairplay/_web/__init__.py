"""The service over HTTP: thin routes on `_moderation`, `_ingest` and the schedule, with no SQL."""
