"""This package serves the HTTP API and the web console.

Their routes call `moderation` and `pipeline`, and run no SQL themselves.
"""
