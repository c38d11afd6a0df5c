"""The commands. Each module holds one command, or a few that belong together.

A command imports its libraries only when it runs, which keeps `--help` quick.
"""
