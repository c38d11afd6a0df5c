"""The model of honest play."""
