"""Twisted plumbing that every server here shares. It knows nothing of any game."""
