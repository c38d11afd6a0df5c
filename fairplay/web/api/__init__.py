"""This package is the JSON API under /api/v1: its routes, inputs and outputs. It runs no SQL."""
