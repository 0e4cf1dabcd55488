"""Sends the user to the viewer."""

import os
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING, Annotated, TextIO

from zappy.base.settings import Setting
from zappy.net.ports.endpoints import Endpoint, how_to_open

if TYPE_CHECKING:
    from zappy.net.ports.listeners import Listener

_WHERE = "serve the page here (default: a free local port)"
WebPort = Annotated[Endpoint | None, Setting(_WHERE, metavar="PORT|ENDPOINT", parse=Endpoint.parse)]
NoOpen = Annotated[bool, Setting("print the page's address, and open no browser")]


def announce(
    listener: "Listener",
    endpoint: Endpoint,
    open_it: bool,
    what: str = "The viewer",
    ending: str = "",
) -> None:
    """Print where the page of `--web-port` is, and who can reach it. `ending` ends its address."""
    if endpoint.path is not None:
        print(f"{what} is on {endpoint.path}", flush=True)
        return
    address = listener.address.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
    scheme = "https" if endpoint.tls else "http"
    send_to(f"{scheme}://{address}/{ending}", open_it, sys.stdout, what)
    if hint := how_to_open("--web-port", endpoint):
        print(f"It is for this computer only; {hint}", flush=True)


def send_to(url: str, open_it: bool, output: TextIO, what: str = "The viewer") -> None:
    """Print the page's address, and with `open_it` open a browser, if there is a screen."""
    print(f"{what} is at {url} (Ctrl-C stops it)", file=output, flush=True)
    # With no screen, webbrowser would take over the terminal with a text browser.
    has_screen = os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}
    if open_it and (has_screen or sys.platform == "darwin"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
