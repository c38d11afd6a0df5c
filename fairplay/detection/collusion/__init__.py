"""This package runs statistical tests for partner play and sandbagging on players' moves.

It then combines the evidence. Evidence is measured in *nats*: it is the natural logarithm of a
Bayes factor.
"""
