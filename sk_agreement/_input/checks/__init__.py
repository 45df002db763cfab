"""Rules that raise or warn, and change nothing."""
