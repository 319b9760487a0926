"""What waits for the user: items, alerts, incidents and their notifications."""
