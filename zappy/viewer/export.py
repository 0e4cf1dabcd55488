"""A replay and the viewer in one HTML file that needs no server."""

import base64
import hashlib
import json
import re

from zappy.replay.reader import Replay
from zappy.viewer.site import STATIC
from zappy.viewer.source import ReplaySource
from zappy.viewer.updates import Cursor

_RELATIVE_IMPORT = re.compile(r'from "\./')
_LINKS = re.compile(r"<!-- files -->.*<!-- end of files -->", re.DOTALL)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _hash(text: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(text.encode()).digest())}'"


def export_html(replay: Replay) -> str:
    """Raises `ReplayError`. All that comes from the game is in base64, so none of it is markup."""
    source = ReplaySource(replay)
    game = {
        "update": _base64(Cursor(source).next_update() or b""),
        "segments": [_base64(packed) for _, packed in source.chronicle.closed],
    }
    # A module in a data: URL has no folder, so its imports go by the names of an import map.
    modules = {
        f"zappy/{file.name}": "data:text/javascript;base64,"
        + _base64(_RELATIVE_IMPORT.sub('from "zappy/', file.read_text("utf-8")).encode())
        for file in sorted(STATIC.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".js")
    }
    import_map, start = json.dumps({"imports": modules}), 'import "zappy/main.js";'
    style = (STATIC / "style.css").read_text("utf-8")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src data: {_hash(import_map)} {_hash(start)}; base-uri 'none'"
    )
    embedded = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"<style>{style}</style>\n"
        f'<script type="application/json" id="embedded">{json.dumps(game)}</script>\n'
        f'<script type="importmap">{import_map}</script>\n'
        f'<script type="module">{start}</script>'
    )
    return _LINKS.sub(lambda _: embedded, (STATIC / "index.html").read_text("utf-8"))
