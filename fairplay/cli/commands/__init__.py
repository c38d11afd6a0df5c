"""One module for a command, or for a few that belong together.

Each imports its libraries when it runs, which keeps `--help` quick.
"""
