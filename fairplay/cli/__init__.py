"""The command line: the entry point, the commands, and the options and output that they share.

This package may import any other, and no other imports it.
"""
