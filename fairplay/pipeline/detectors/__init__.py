"""This package runs Fairplay's built-in detectors and those that a site's analysts write.

It reads frames and calls `detection`. It publishes nothing and starts no process.
"""
