"""This package plays one simulated table, honestly or not. It may import `people` and the
engine."""
