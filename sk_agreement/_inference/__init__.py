"""Intervals and tests, from any coefficient's one definition."""
