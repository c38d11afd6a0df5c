"""This package reads stored play as DataFrames, for analysts' detectors and for `analysis`."""
