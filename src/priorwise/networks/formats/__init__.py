"""Networks in other programs' files, in spreadsheets and in our own JSON."""
