"""One game between bots, in a process of its own."""
