"""Agreement by rater, pair, label and item."""
