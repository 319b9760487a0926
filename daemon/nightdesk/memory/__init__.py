"""What a profile remembers: its files, the proposals of its jobs, and its dreams."""
