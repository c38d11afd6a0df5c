"""This package is the command line: the entry point, the commands, and what they share.

It may import any other package, and no other imports it.
"""
