"""A server's log and standard streams, none of which may block the reactor."""
