"""The one typed service, with its server and client."""
