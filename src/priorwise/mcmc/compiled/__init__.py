"""The fast route to draws: one compiled density for every model of the same structure."""
