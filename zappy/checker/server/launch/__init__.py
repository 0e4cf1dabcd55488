"""Starts the server under test, or reaches one that is up, and finds out how to talk to it."""
