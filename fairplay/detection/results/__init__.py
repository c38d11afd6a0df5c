"""This package finds boosting from each table's finishing order, without looking at any move."""
