"""What runs inside a game's own process: the server, the bots and whoever decides between them."""
