"""Events, from when they are stored to the run that takes them, and the health of their sources."""
