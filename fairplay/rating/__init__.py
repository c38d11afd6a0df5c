"""This package computes Elo ratings as a pure function. It uses no database, file or clock."""
