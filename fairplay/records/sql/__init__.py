"""A site's own database in, the rows of each table out.

It only reads that database, and writes nothing but a temporary file. It knows nothing of our
store: the caller keeps the bookmarks. Of its modules, the rest of `records` imports only
`action_log`, which opens no database.
"""
