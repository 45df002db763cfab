"""Each coefficient, once: features of an item and a formula of their sums."""
