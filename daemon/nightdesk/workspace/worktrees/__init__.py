"""A run's private checkout of a git repository, and the branch that it leaves."""
