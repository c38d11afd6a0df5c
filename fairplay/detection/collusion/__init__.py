"""This package tests moves for partner play and for sandbagging, and weighs the evidence."""
