"""Turning each layout of score sheet into the fields of a Scores."""
