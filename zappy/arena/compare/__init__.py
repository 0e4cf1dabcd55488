"""`zappy compare`: whether one version of a bot is better than another."""
