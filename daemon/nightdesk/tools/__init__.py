"""What a model can call, the ruling on each call, and the calls that wait for the user."""
