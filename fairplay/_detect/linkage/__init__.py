"""One person with several accounts, and same-IP notices."""
