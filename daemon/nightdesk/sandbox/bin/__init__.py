"""What a sandbox gets of Nightdesk itself. These files run standalone."""
