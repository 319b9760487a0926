"""What a run may reach of the user's files, and the guards on them."""
