"""Alerts about finished nights, health problems and new actions, and their delivery."""
