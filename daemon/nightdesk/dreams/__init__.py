"""Dreams: the kind of run that works notes and proposals into the memory."""
