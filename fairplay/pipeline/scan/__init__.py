"""The scan, which rates the stored tables, runs detection and publishes the results."""
