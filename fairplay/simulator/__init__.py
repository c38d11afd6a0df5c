"""This package simulates sites with honest players and known cheats, for the demo and for measuring
detection.

It uses no database. It does not import `detection`, and `detection` does not import it.
"""
