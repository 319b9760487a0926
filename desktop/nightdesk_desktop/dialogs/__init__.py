"""Windows that open over a page, a module each. None of them blocks the event loop."""
