"""Seeded random play by several players and a GUI, judged against a model of the game."""
