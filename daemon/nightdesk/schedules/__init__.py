"""Text to schedule, its times, and its description in words. No I/O."""
