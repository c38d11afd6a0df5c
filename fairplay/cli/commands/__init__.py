"""This package holds the commands. Each module has one command, or a few that belong together.

A command imports its libraries only when it runs, which keeps `--help` quick.
"""
