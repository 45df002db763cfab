"""The public holders of ratings."""
