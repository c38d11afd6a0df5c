"""This package is the moderators' console. It calls the same functions as the API, and no SQL."""
