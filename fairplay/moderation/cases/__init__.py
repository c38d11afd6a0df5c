"""This package handles cases until they are decided: evidence, reports, claims and labels.

It reads decisions, but writes none. It may import `access`.
"""
