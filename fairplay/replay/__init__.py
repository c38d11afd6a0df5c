"""One table's play, step by step, with the chances and the cost of its moves.

It takes records, and touches no database.
"""
