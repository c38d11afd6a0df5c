"""This package reads the rows of each table from a site's own database.

It never writes to that database, and knows nothing of Fairplay's store: the caller keeps the
bookmarks. The rest of `records` imports only `action_log`, which opens no database.
"""
