"""What a run may reach, and the operating system's means to hold it there."""
