"""One person's several accounts, and same-IP notices. It may use `honest`, `data`, `stats`."""
