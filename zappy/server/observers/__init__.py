"""What follows a server's games: its log, its metrics and its recorder."""
