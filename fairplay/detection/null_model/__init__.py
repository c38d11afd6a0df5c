"""This package holds the null model, which says how honest players on the site choose."""
