"""Stored play as DataFrames. Analysts' detectors receive these, and `analysis` builds on them."""
