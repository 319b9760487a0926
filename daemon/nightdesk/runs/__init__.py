"""The run pipeline and its records."""
