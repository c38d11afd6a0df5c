"""Worker processes, for any job that is worth more than one core.

It knows nothing of tables, and imports only `core.errors`.
"""
