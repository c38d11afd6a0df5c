"""This package holds a site's tables, pairs and decisions as arrays."""
