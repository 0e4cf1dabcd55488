"""The clock that waits for the bots."""
