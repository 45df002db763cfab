"""Plots of results. Matplotlib is imported only to draw."""
