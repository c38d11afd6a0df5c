"""This package estimates, with no labels, how often detection is wrong on a site and what it
misses.

It runs the real tests on altered copies of stored decisions, and publishes nothing.
"""
