"""Who may do what, and the audit log of who did: roles, users, tokens, conflicts of interest.

It imports no other folder of `moderation`.
"""
