"""The target for what a server's operator gives it: keys at the manhole's prompt, the file of
authorized keys, and Jinn's file of spells."""

from contextlib import suppress

from fuzz.common import CUT, STRETCH, Target, scratch_file, split, stretched, watching_the_log
from zappy.base.errors import UserError
from zappy.minigames.jinn.spells import read_catalogue
from zappy.net.manhole.authorized import AuthorizedKeys
from zappy.net.manhole.editor import Editor


def _completions(dotted: str) -> list[str]:
    return [name for name in ("server", "session") if name.startswith(dotted.rpartition(".")[2])]


def _type(data: bytes) -> None:
    editor = Editor(lambda text: None, _completions, columns=20)
    editor.begin(">>> ")
    for chunk in data.split(CUT):
        for line in editor.feed(chunk.decode(errors="replace")):
            assert not (isinstance(line, str) and "\x1b" in line)
            editor.begin("... ")
        editor.resize(1 + len(chunk))


def _authorize(data: bytes) -> None:
    with watching_the_log(), suppress(UserError):
        assert AuthorizedKeys(scratch_file("authorized_keys", stretched(data))).current()


def _add_spells(data: bytes) -> None:
    with suppress(UserError):
        read_catalogue(scratch_file("spells.toml", stretched(data)))


def hosting(data: bytes) -> None:
    """The first byte chooses what the rest is."""
    (mode,), data = split(data, 1)
    (_type, _authorize, _add_spells)[mode % 3](data)


_KEYS = b"server.\t\t\x1b[D\x17\r\x1b[A\x01\x0b\x0c\x03\x04"
_PUBLIC_KEY = b"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + b"A" * 43 + b" me\n"
_SPELL = b'[[spell]]\nname = "Frost"\ncost = 2\ndamage = 10\nelite = true\n'
HOSTING = Target(
    hosting,
    [b"\0" + _KEYS, b"\1# a\n" + _PUBLIC_KEY, b"\2" + _SPELL],
    [CUT, STRETCH, b"\x1b[", b"\x1bO", b"ssh-rsa ", b"ecdsa-sha2-nistp256 ", *_SPELL.split()],
    256,
)
