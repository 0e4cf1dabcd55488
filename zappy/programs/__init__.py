"""Other people's programs: checking their commands, starting, watching and ending them."""
