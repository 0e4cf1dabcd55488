"""The Jinn client: a model of the game, a terminal app and a bot."""
