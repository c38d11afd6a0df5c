"""Elo, as a pure fold over tables. It touches no database, file or clock."""
