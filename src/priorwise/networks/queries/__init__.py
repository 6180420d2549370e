"""The questions that a Network's methods answer."""
