"""A run's life: its queue, its pipeline, its end, and the kinds reminder, script and agent."""
