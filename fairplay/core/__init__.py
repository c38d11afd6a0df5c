"""This package holds settings, errors, the site's policy, messages and logging.

Every other package may use it.
"""
