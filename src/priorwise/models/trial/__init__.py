"""Final counts in replicate dishes."""
