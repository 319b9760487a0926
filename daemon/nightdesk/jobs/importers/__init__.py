"""Reads the job files of other schedulers. Nothing here writes."""
