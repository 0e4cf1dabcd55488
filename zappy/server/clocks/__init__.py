"""The clocks. A clock decides how fast game time passes, and when each input takes effect."""
