"""The steps from a task's arguments to `Ratings`; `pipeline.py` has their order."""
