"""Checks of the rules of the game."""
