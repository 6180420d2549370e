"""Making networks from other descriptions."""
