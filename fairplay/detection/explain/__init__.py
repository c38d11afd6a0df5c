"""Cited moves, comparisons and words. Nothing here changes a score."""
