"""Which model a run uses, its key, and what it may cost."""
