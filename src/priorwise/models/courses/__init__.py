"""What the models of counts over time share."""
