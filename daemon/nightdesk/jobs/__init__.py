"""Job definitions: the CRON.md files and what is remembered about each."""
