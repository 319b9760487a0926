"""What surrounds the pages: the app's lifetime, the tray, and the window with its sidebar."""
