"""From containers to codes."""
