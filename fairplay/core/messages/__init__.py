"""Sentences for people, kept as a key and values until they are read. It reads its own files."""
