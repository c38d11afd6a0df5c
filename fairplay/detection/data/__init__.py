"""The site, its pairs and its decisions, as arrays. It may use `stats`."""
