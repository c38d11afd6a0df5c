"""Simulated sites, for the demo and for measuring the detectors: who meets whom, and the truth.

It touches no database, and neither it nor `detection` imports the other.
"""
