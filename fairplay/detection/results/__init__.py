"""The test on results alone. It may use `data` and `stats`."""
