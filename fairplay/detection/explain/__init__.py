"""This package words findings, cites moves and counts comparisons. Nothing here changes a score."""
