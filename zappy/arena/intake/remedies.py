"""Says what a teacher can do about something that a hand-in needs and does not find here."""

import json
import shutil
import subprocess
from pathlib import Path

from packaging.utils import canonicalize_name

from zappy.programs.handin.finding import Candidate
from zappy.programs.handin.layout import is_its_own
from zappy.programs.handin.requirements import Packages
from zappy.programs.supervision.last_words import Lack, LackKind
from zappy.programs.supervision.sandbox import Sandbox

#: The usual modules whose package has another name.
_PACKAGE_OF = {
    "cv2": "opencv-python-headless",
    "sklearn": "scikit-learn",
    "PIL": "pillow",
    "yaml": "pyyaml",
    "Crypto": "pycryptodome",
    "Cryptodome": "pycryptodomex",
    "dotenv": "python-dotenv",
    "nacl": "pynacl",
}
_PYTHON_TOOLS = ("nuitka", "pyinstaller", "poetry", "cython", "pex", "shiv")
#: Debian leaves these parts of Python out until they are asked for.
_SYSTEM_MODULES = {"tkinter": "python3-tk", "ensurepip": "python3-venv", "pip": "python3-pip"}


def remedy_for(lack: Lack, files: Path, packages: Packages, sandbox: Sandbox | None) -> str:
    """Return the key or the install that would supply it."""
    name = lack.name
    module = name.partition(".")[0]
    match lack.kind:
        case LackKind.PYTHON_MODULE if is_its_own(lack, files) and module != name:
            return f"ask its authors for {name}, which is a module of its own"
        case LackKind.PYTHON_MODULE if is_its_own(lack, files):
            return (
                f'{module} is its own; name the folder that has it in env = {{ PYTHONPATH = "…" }}'
            )
        case LackKind.PYTHON_MODULE if module in _SYSTEM_MODULES:
            return f"install the system's package {_SYSTEM_MODULES[module]}"
        case LackKind.PYTHON_MODULE:
            step = _to_install(packages, _PACKAGE_OF.get(module, module))
            return f"if {module} is a package that you know, and no file that it forgot, {step}"
        case LackKind.PROGRAM if is_its_own(lack, files):
            return f"{name} is its own, and must be called by its path, such as ./{name}"
        case LackKind.PYTHON_PACKAGE:
            return _to_install(packages, name)
        case LackKind.PROGRAM if name in _PYTHON_TOOLS:
            return _to_install(packages, name)
        case LackKind.PROGRAM if sandbox and (folder := _home_of(name)):
            return f"{name} lies outside the sandbox; give it the key {_key('share', folder)}"
        case LackKind.NODE_PACKAGE:
            return 'give it the keys build = "npm install" and build_network = true'
        case LackKind.NETWORK:
            return "if you trust it with the network, give it the key build_network = true"
        case LackKind.LIBRARY if path := next(files.rglob(name), None):
            folder = str(path.parent.relative_to(files))
            return (
                f"{name} is its own; give it the key env = {{ {_key('LD_LIBRARY_PATH', folder)} }}"
            )
        case LackKind.LIBRARY if is_its_own(lack, files):
            return f"give it the key {_key('build', f'make {name}')}"
    return f"install {lack} on this computer"


def key_to_start(candidate: Candidate) -> str:
    return _key("command", candidate.command_from_the_top)


def _key(name: str, value: object) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"


def _to_install(packages: Packages, name: str) -> str:
    if canonicalize_name(name) in packages.without_wheels:
        return f"install {name} on this computer yourself, since pip found no wheels for it"
    return f"give it the key {_key('requirements', [*packages.installed, name])}"


def _home_of(program: str) -> str | None:
    """Return the folder whose `bin` has that program, if it is the user's and not the system's."""
    if (found := shutil.which(program)) is None or Path(found).is_relative_to("/usr"):
        return None
    path = Path(found).resolve()
    # rustup's stand-ins need the user's home, and their folder may hold a token.
    if (rustup := path.with_name("rustup")).exists():
        said = subprocess.run([rustup, "which", program], cwd="/", capture_output=True, text=True)
        path = Path(said.stdout.strip() or path)
    return str(path.parents[1]) if path.parent.name == "bin" else None
