"""This package reads results from a sheet, which is a CSV file or an Excel worksheet.

`layout` finds the header and the meaning of each column, and `tables` turns the rows below it
into the same entries that the other readers yield. Only temporary files are written.
"""
