"""This package decides who may do what, and records who did what.

It has roles, users, tokens, conflicts of interest and the audit log. It imports no other subpackage
of `moderation`.
"""
