"""Simulated sites, for the demo and for measuring the detectors."""
