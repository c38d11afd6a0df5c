"""Users' files in, checked table records out. It never touches Fairplay's own database."""
