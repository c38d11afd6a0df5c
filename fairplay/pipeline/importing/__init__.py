"""This package checks records from files, SQL sources and HTTP bodies in chunks, and stores them.

It reads through `records`, and writes tables, quarantine and the cache of moves.
"""
