"""Tests on moves, and how their evidence is weighed."""
