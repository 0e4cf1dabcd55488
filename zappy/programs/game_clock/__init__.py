"""Gives a team's processes the game's clock.

`library/` is preloaded into them and turns each of their timed waits into a request to the game.
The modules here are the game's end: they see when the team is at rest, and wake it in game time.
"""
