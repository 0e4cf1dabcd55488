"""What the checks of an AI and of a GUI share: starting the program, and judging how it ends."""
