"""From what was heard to a plan and a chord."""
