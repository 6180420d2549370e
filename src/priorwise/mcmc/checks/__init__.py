"""Checks that are made on request: against an independent answer, a rival fit or the priors."""
