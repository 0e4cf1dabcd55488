"""Matches and tournaments between bots in any language."""
