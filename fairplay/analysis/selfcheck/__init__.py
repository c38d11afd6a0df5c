"""How often detection is wrong on this site, and what it misses, with no labels.

It runs the tests of `detection` on altered copies of stored decisions, and publishes nothing.
"""
