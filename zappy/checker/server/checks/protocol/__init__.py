"""Checks of how a server starts, talks and holds up."""
