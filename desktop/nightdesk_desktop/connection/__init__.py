"""The line to the daemon, and the app's copy of the daemon's state."""
