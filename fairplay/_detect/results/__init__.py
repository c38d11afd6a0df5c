"""The test on results alone."""
