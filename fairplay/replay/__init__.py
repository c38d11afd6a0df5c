"""This package replays tables: their steps, the chances of their hands, and the value of each
action.

It takes records and rows of moves, and uses no database.
"""
