"""Who is at fault when somebody's program cannot be fetched, built or started.

`Unusable` is the program's own fault, and the only error that may be held against its author. Any
other `UserError` is this computer's trouble: it stops the work, and nothing about it is stored.
"""

import os
import tempfile
from pathlib import Path

from zappy.base.errors import UserError


class Unusable(UserError):
    """A program cannot play, through its own fault."""

    def __init__(self, fact: str, detail: str = "") -> None:
        """`fact` may be published, so it holds only our own words, and numbers.

        `detail` says it again for whoever runs the command, with names, paths or a tool's message.
        """
        super().__init__(detail or fact)
        self.fact = fact


def require_room(folder: Path, size: int) -> None:
    """Raise `UserError` unless so many bytes can be written in the folder.

    Only trying finds that out, since a disk's free space tells nothing of the user's quota.
    """
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            else:  # macOS
                file.write(bytes(size))
    except OSError as error:
        raise UserError(f"the disk of {folder} has too little room: {error.strerror}") from None
