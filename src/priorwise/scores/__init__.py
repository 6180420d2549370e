"""Score sheets: seeds counted over time."""
