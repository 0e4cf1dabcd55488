"""Finds the strategy that a user names."""

import importlib.util
import inspect
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.bots.kit.player import Strategy
from zappy.bots.strategies import STRATEGIES

_MODULE = "zappy_user_bot"

#: Of the latest bot file: its folder, and the modules that were there before it.
_latest: list[tuple[Path, set[str]]] = []


def load_strategy(name: str) -> Strategy:
    """Return a bundled strategy, or a file's `async def play`. Raises `UserError` for neither."""
    if name in STRATEGIES:
        bundled: Strategy = getattr(importlib.import_module(f"zappy.bots.strategies.{name}"), name)
        return bundled
    if not name.endswith(".py"):
        choices = f"; give a .py file or one of {', '.join(STRATEGIES)}"
        raise UserError(f"there is no strategy {name!r}{suggestion(name, STRATEGIES) or choices}")
    path = Path(name).absolute()
    if not path.is_file():
        raise UserError(f"there is no file {name}")
    strategy: Strategy | None = getattr(_import(path), "play", None)
    if strategy is None or not inspect.iscoroutinefunction(strategy):
        raise UserError(f"{name} must define: async def play(player)")
    return strategy


def _import(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(_MODULE, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
    _forget_neighbours()
    _latest.append((path.parent, set(sys.modules)))
    # As for a script, its neighbours can be imported.
    sys.path.insert(0, str(path.parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise UserError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    return module


def _forget_neighbours() -> None:
    """Unload the last bot file's neighbours, so that the next gets its own, with fresh state."""
    while _latest:
        folder, before = _latest.pop()
        with suppress(ValueError):
            sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            if top.name != "zappy" and (top.is_dir() or top.with_suffix(".py").is_file()):
                del sys.modules[name]
