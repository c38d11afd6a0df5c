"""This package holds the database's schema, migrations and queries, and the cached files.

It knows nothing of permissions, which `moderation` checks.
"""
