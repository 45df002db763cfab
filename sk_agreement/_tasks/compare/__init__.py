"""Models against each other and against annotators, and two tables."""
