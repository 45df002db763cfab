"""Scorers and cut points."""
