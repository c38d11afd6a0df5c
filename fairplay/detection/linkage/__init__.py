"""This package finds the accounts that belong to one person, and gives the same-IP notices."""
