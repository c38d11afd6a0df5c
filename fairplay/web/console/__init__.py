"""The moderators' console. Its pages call the same functions as the API, and run no SQL."""
