"""What makes a job due."""
