"""`python -m zappy`."""

from zappy.cli.main import zappy

if __name__ == "__main__":
    zappy()
