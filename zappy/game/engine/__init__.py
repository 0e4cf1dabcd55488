"""The game in motion. Other packages use `Game`, and nothing else from here."""
