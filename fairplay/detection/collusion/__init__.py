"""Tests on moves, and how their evidence is weighed. It may use `honest`, `data` and `stats`."""
