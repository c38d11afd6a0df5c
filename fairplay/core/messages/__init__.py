"""This package holds sentences for people. Each is stored as a key and values.

A sentence is translated only when someone reads it.
"""
