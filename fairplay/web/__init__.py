"""The HTTP API and the web console. Their routes call `moderation` and `pipeline`, and no SQL."""
