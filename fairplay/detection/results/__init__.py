"""This package finds boosting from the places at each table, without looking at any move."""
