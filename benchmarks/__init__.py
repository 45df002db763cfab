"""Speed, memory and coverage, measured beside the peers."""
