"""Finds what a Python file imports, without running it."""

import ast
import os
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from zappy.base.errors import UserError

OLDEST_PYTHON = (3, 11)

#: Conditions that are false in a module that a bot's launcher imports.
_NEVER_TRUE = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")
_CATCH_A_FAILED_IMPORT = {"ImportError", "ModuleNotFoundError"}


class Import(NamedTuple):
    #: Absolute. It is empty for a relative import that leads out of every package.
    module: str
    #: The module, then the full names after `from module import`, which may be modules too.
    names: list[str]
    line: int
    #: Whether the code around it catches its failure.
    is_optional: bool
    is_in_function: bool


def parse(path: Path) -> ast.Module:
    """Parse a file as the oldest supported Python would. Raises `UserError` if it cannot."""
    try:
        return ast.parse(path.read_bytes(), str(path), feature_version=OLDEST_PYTHON)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno or 1}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise UserError(f"{path} is not Python source in UTF-8: {error}") from None


def imports_in(tree: ast.Module, name: Path) -> Iterator[Import]:
    """Yield the imports that can run. `name` is the file's path from the root of its imports."""
    package = ".".join(name.parent.parts)

    def visit(node: ast.AST, is_optional: bool, is_in_function: bool) -> Iterator[Import]:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield Import(alias.name, [alias.name], node.lineno, is_optional, is_in_function)
        elif isinstance(node, ast.ImportFrom):
            try:
                module = resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:
                module = ""
            names = [module, *(f"{module}.{alias.name}" for alias in node.names)]
            yield Import(module, names, node.lineno, is_optional, is_in_function)
        is_in_function |= isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        dead = node.body if isinstance(node, ast.If) and _is_never_true(node.test) else []
        guarded = node.body if isinstance(node, ast.Try) and _catches_imports(node) else []
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr) and child not in dead:
                yield from visit(child, is_optional or child in guarded, is_in_function)

    return visit(tree, False, False)


def _is_never_true(test: ast.expr) -> bool:
    is_simple = isinstance(test, ast.Name | ast.Attribute | ast.Compare)
    return is_simple and ast.unparse(test) in _NEVER_TRUE


def _catches_imports(statement: ast.Try) -> bool:
    kinds = [handler.type for handler in statement.handlers if handler.type]
    names = {getattr(node, "id", None) for kind in kinds for node in ast.walk(kind)}
    return bool(names & _CATCH_A_FAILED_IMPORT)


def files_of(module: str, root: Path) -> list[Path]:
    """Return the files under `root` that importing a dotted name runs, as paths from `root`."""
    files, folder = [], Path()
    for part in module.split("."):
        folder /= part
        if os.path.isfile(root / folder / "__init__.py"):
            files.append(folder / "__init__.py")
        elif os.path.isfile(f"{root / folder}.py"):
            return [*files, Path(f"{folder}.py")]
    return files
