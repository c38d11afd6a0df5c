"""This package reads users' files and databases, and yields checked table records.

It never touches Fairplay's own database.
"""
