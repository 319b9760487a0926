"""Only the name by which the login entries of 0.1.0 start the daemon."""
