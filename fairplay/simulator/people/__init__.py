"""This package simulates people: their styles, habits, memories and networks.

It imports only the engine and `core.errors`.
"""
