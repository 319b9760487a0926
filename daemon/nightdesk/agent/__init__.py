"""The worker process that talks to a model, and the daemon's handle on it."""
