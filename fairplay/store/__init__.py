"""The database: every table and migration, and the queries of records and scans.

It imports records, and knows nothing of detection, ratings or permissions.
"""
