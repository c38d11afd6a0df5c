"""The interface of a detector, the built-in ones, and running them all.

It reads frames and calls `detection`. It publishes nothing and starts no process.
"""
