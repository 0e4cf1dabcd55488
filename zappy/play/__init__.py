"""`zappy play`: a person as a player, in a game that waits for them or on any server."""
