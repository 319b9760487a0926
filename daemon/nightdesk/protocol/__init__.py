"""The contract between the daemon and its clients: requests and answers by topic, problems, and the connection."""
