"""This package does what moderators and game servers ask for. Only it changes cases and decisions.

Its functions check the actor's permission, and take the time as an argument. They hold the SQL of
the moderation tables. The modules at this level are shared by the subpackages.
"""
