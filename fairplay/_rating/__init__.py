"""Elo, as a pure fold over tables."""
