"""What the three terminal clients have in common."""

from importlib.util import find_spec

from zappy.base.errors import UserError


def require_textual() -> None:
    if find_spec("textual") is None:
        raise UserError("this terminal client needs Textual: in a clone, run pip install '.[tui]'")
