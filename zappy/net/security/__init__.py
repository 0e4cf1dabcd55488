"""TLS, the certificates that it needs, and the log of what operators do."""
