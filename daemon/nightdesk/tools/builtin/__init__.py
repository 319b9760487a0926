"""Nightdesk's own tools: one module each, named as the tool, which gives it as TOOL."""
