"""Reliability studies and the comparison of methods."""
