"""The model of honest play. It may use `data` and `stats`."""
