"""This package turns findings into flags that a person can check. It never changes a score."""
