"""The moderators' console: pages over the same functions as the API. No SQL."""
