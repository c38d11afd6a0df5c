"""The service over HTTP: thin routes on the functions of `_moderation`."""
