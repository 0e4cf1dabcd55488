"""The game server: protocols, clocks, the console and the service that holds them."""
