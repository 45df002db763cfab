"""From users' containers to the encoded form, and every rule for input."""
