"""This package estimates, with no labels, how often detection is wrong and what it misses.

It runs the scan's statistical tests on altered copies of stored betting decisions, and publishes
nothing.
"""
