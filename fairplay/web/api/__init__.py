"""The JSON API, under /api/v1: routes, and the shapes of their inputs and outputs. No SQL."""
