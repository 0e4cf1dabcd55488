"""The commands that show a game: live, staged or recorded."""
