"""The commands that host a game and steer its server."""
