"""The site, its pairs and its decisions, as arrays."""
