"""This package holds statistics that know nothing of the game."""
