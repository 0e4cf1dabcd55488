"""The admin protocol's words. A command is a line; its answer is any lines of output, then one
verdict."""

GREETING = b"ZAPPY-ADMIN 1"
LOGIN = b"login"
#: As the last word of a command, asks for its output as one line of JSON.
AS_JSON = "--json"

OUTPUT = b"| "
SUCCESS = b"ok"
FAILURE = b"error "
