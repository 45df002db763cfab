"""The coefficients themselves, one family to a file."""
