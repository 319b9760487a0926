"""The window's pages, a module each. A part of one page is named after it: `settings_tools`, `usage_chart`."""
