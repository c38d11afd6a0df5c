"""Importing: files, SQL sources and HTTP bodies are checked in chunks and stored.

It reads through `records`, and writes tables, quarantine and the cache of moves.
"""
