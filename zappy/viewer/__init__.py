"""The browser viewer: a game's history, the sources that feed it, and the site that shows it."""
