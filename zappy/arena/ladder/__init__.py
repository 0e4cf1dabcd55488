"""A ranking that is kept over weeks, while bots come, change and go."""
