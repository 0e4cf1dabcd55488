"""The `zappy` command: each module parses one subcommand and calls the packages below."""
