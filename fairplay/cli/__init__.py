"""The command line: the entry point, and the options and printing that commands share.

It may import any package, and none imports it.
"""
