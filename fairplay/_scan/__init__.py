"""The pipeline: import, rate, detect, publish."""
