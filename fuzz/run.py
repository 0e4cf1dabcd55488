"""Fuzz a parser with atheris: `python fuzz/run.py TARGET [libFuzzer flags]`.

For example, `python fuzz/run.py replay -max_total_time=50`. The corpus is made afresh in a
temporary folder, unless a folder of your own is named. Name a crash file to run it alone.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

_CHILD = "--in-this-process"


def fuzz(name: str, flags: list[str]) -> None:
    import atheris  # type: ignore[import-not-found, import-untyped, unused-ignore]

    with atheris.instrument_imports(include=["zappy"]):
        from fuzz.targets import TARGETS

    atheris.Setup([sys.argv[0], *flags], TARGETS[name].run)
    atheris.Fuzz()


def main(name: str = "", *flags: str) -> int:
    from fuzz.targets import TARGETS

    if name not in TARGETS:
        print(f"usage: {sys.argv[0]} {'|'.join(TARGETS)} [libFuzzer flags]", file=sys.stderr)
        return 2
    target = TARGETS[name]
    # libFuzzer ends its process without any cleanup, so a parent owns the folder.
    with tempfile.TemporaryDirectory(prefix="zappy-fuzz-") as folder:
        corpus, words = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(target.seeds):
            (corpus / str(number)).write_bytes(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in target.words)
        words.write_text("".join(f'"{word}"\n' for word in escaped))
        defaults = ["-timeout=10", "-rss_limit_mb=2048", "-print_final_stats=1", "-len_control=0"]
        defaults += [f"-max_len={target.max_bytes}"]
        defaults += [f"-artifact_prefix={tempfile.gettempdir()}/zappy-{name}-"]
        defaults += [f"-dict={words}"] if target.words else []
        seeds = [] if any(Path(flag).is_file() for flag in flags) else [str(corpus)]
        command = [sys.executable, __file__, _CHILD, name, *defaults, *flags, *seeds]
        return subprocess.call(command, env=os.environ | {"TMPDIR": folder})


if __name__ == "__main__":
    if sys.argv[1:2] == [_CHILD]:
        fuzz(sys.argv[2], sys.argv[3:])
    else:
        sys.exit(main(*sys.argv[1:]))
