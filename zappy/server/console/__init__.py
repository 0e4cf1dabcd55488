"""The operator's commands, in one table for every way of reaching them."""
