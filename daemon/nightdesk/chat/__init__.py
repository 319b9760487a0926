"""Chats: their messages, and a turn as a kind of run."""
