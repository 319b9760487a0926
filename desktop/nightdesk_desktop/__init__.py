"""The tray app. It shows and asks; the daemon decides."""
