"""Fairplay: ratings and collusion detection for a Seotda site.

The command line and the ``seotda`` package are the public interface. Every module here whose
name starts with an underscore is private, and may change in any release.
"""
