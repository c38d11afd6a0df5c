"""What moderators and game servers ask for. Cases and decisions change only through this.

Its functions check the actor's permission, and are passed the time. They own the SQL of the
moderation tables. The modules at this level are shared by the folders.
"""
