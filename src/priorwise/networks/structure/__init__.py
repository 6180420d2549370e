"""A network's nodes and arcs: setting them out, and revising them."""
