"""Tables, the graph that they form, and findings."""
