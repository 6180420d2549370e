"""A CSV file or a workbook as a DataFrame."""
