"""Any container to integer codes, a scale and patterns."""
