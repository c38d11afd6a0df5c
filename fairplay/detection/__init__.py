"""This package turns a site's tables into flags. It uses no database, disk, clock or network."""
