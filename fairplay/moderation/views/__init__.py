"""This package reads what the API and the console show of accounts, cases, tables and scans.

It may import `decisions`, `cases` and `access`. It writes only to record that something was seen.
"""
