"""This package sends alerts about finished nightly scans, health problems and new actions."""
