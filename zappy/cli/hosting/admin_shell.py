"""An operator's side of an admin connection: single commands, and a prompt."""

import json
import sys
from contextlib import suppress

from zappy.base.files import default_state_dir
from zappy.base.text import CLEAR_SCREEN
from zappy.game.resources import Resource
from zappy.server.admin import client, frames

_HISTORY_LINES = 1000


class AdminShell:
    """Sends an operator's commands to a server, and prints the answers."""

    def __init__(self, connection: client.AdminClient, as_json: bool) -> None:
        self._connection = connection
        self._suffix = f" {frames.AS_JSON}" if as_json else ""

    def run(self, command: str) -> bool:
        """Run one command, and return whether it succeeded."""
        self._connection.send(command + self._suffix)
        try:
            for line in self._connection.answer():
                print(line, flush=True)
        except client.CommandFailed as error:
            print(f"error: {error}", file=sys.stderr)
            return False
        return True

    def prompt(self) -> None:
        import readline

        history = default_state_dir() / "admin-history"
        with suppress(OSError):
            readline.read_history_file(history)
        readline.set_history_length(_HISTORY_LINES)
        commands, resources = self._command_names(), [each.label for each in Resource]

        def complete(start: str, index: int) -> str | None:
            is_argument = readline.get_line_buffer()[: readline.get_begidx()].strip(" /")
            words = resources if is_argument else commands
            matches = [f"{word} " for word in words if word.lower().startswith(start.lower())]
            return matches[index] if index < len(matches) else None

        readline.set_completer(complete)
        # macOS and some other builds of Python have libedit in place of GNU readline.
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
        print("Type help for the commands. Ctrl-D or exit leaves; quit stops the server.")
        try:
            while self._take_command():
                pass
        finally:
            with suppress(OSError):
                history.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                readline.write_history_file(history)

    def _command_names(self) -> list[str]:
        self._connection.send(f"help {frames.AS_JSON}")
        (line,) = self._connection.answer()
        return [command["name"] for command in json.loads(line)] + ["exit"]

    def _take_command(self) -> bool:
        """Return whether to ask for another."""
        try:
            command = input("zappy> ").strip()
        except KeyboardInterrupt:
            print()
            return True
        except EOFError:
            print()
            return False
        name = command.removeprefix("/").partition(" ")[0].lower()
        try:
            if name == "clear":
                print(CLEAR_SCREEN, end="")
            elif name not in ("", "exit"):
                self.run(command)
        except KeyboardInterrupt:
            # An empty line ends a tail; after any other command it has a verdict of its own.
            self._connection.send("")
            for _ in range(1 if name == "tail" else 2):
                with suppress(client.CommandFailed):
                    list(self._connection.answer())
            print()
        return name not in ("exit", "quit")
