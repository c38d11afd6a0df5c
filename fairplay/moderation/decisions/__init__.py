"""This package makes and reverses decisions, and handles appeals, ratings and the action feed.

It may import `cases` and `access`.
"""
