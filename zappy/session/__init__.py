"""The one way to drive a game, to observe it and to get its result. No Twisted."""
