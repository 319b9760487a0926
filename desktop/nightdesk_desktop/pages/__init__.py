"""The window's pages, a module each."""
