"""Results in a sheet, CSV or Excel: its header, what each column holds, and its tables.

It yields the same entries as the other readers, and writes nothing but a temporary file.
"""
