"""The encoded form of ratings, which every other layer works on."""
