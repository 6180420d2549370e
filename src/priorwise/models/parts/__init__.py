"""What the model builders share."""
