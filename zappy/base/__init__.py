"""Errors, text, files, settings and flags. Nothing here knows Twisted or Zappy."""
