"""What is on record about runs: the ledger, notepads, and how long it is kept."""
