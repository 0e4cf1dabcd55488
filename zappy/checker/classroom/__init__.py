"""`zappy check class.toml`: checks every hand-in of a class, and writes marks and feedback."""
