"""What each request does. The daemon serves it; with no daemon the CLI runs it in-process."""
