"""Sends the user to the viewer."""

import os
import sys
import threading
import webbrowser

from zappy.net.endpoints import Endpoint
from zappy.net.listeners import Listener


def announce(listener: Listener, endpoint: Endpoint, open_it: bool) -> None:
    if endpoint.path is not None:
        print(f"The viewer is on {endpoint.path}", flush=True)
        return
    address = listener.address.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
    url = f"{'https' if endpoint.tls else 'http'}://{address}/"
    print(f"The viewer is at {url} (Ctrl-C stops it)", flush=True)
    # With no screen, webbrowser would take over the terminal with a text browser.
    has_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(
        os.environ
    )
    if open_it and has_screen:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
