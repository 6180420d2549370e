"""Checks of a fit against its data, an independent answer or a rival fit."""
