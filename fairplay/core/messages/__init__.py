"""Sentences for people. Each is kept as a key and values, and is translated when it is read."""
