"""Users' files in, checked table records out."""
