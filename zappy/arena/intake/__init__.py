"""From a class's hand-ins to bots that can play: reading, fetching, building and trying them."""
