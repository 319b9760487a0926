"""The daemon's process: its parts put together, its server, and its life from start to stop."""
