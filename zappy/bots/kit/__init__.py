"""The core of the kit: it turns a server's bytes into a bot's replies and events. No I/O."""
