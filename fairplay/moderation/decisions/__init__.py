"""Deciding and reversing: appeals, the effects on ratings, and the feed of actions.

It may import `cases` and `access`.
"""
