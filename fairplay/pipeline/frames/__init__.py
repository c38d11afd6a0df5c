"""What is stored, as DataFrames for analysts and their detectors. It only reads."""
