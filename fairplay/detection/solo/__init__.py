"""This package tests single accounts, for offences that implicate nobody else."""
