"""This package names, writes, verifies and deletes the derived files in the home.

It may read the database to make a file again, but never writes to the database. Any of the files
may be deleted at any time.
"""
