"""What the API and the console show of accounts, cases, tables and scans.

It may import `decisions`, `cases` and `access`. It writes only that something was seen.
"""
