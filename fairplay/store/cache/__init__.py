"""Every derived file in the home: one way to key, write, verify and sweep.

It may read the database to make a file again, and never writes there. Any file may be deleted.
"""
