"""The target for what the game's clock reads of a team: its shared page, and its threads' names.

Nothing may be raised, since a team can write anything there. Its threads are made up, so no signal
is sent.
"""

import ctypes
import os
import signal
import struct
import threading
from contextlib import closing
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from fuzz.common import CUT, Target, pick, scratch_file, split
from zappy.programs.game_clock import team as clocked
from zappy.programs.game_clock.page import PAGE_BYTES, ClockPage, WaitKind
from zappy.programs.game_clock.threads import ProcessTree, Thread

#: As in linux/prctl.h.
_SET_NAME, _GET_NAME = 15, 16
_SUPERVISOR = 1
#: By thread.
_PROCESSES = {1: _SUPERVISOR, 2: 2, 3: 2, 4: 4, 5: 5}
_NUMBERS = (0, 1, -1, 10**6, 5 * 10**6, 10**9, 2**31, 2**62, 2**63 - 1, -(2**63))
_STEPS = (0, 1, 10**6, 7 * 10**7, 10**9, 6 * 10**9)
_HEADER_BYTES, _SLOTS_USED_AT, _SLOT = 40, 8, struct.Struct("=iiqqq")


class _Thread(Thread):
    def send(self, signal: int) -> None:
        assert self.process != _SUPERVISOR


def _ring(process: int, number: int) -> None:
    assert number == signal.SIGALRM and process in set(_PROCESSES.values()) - {_SUPERVISOR}


def _team_on(file: int) -> clocked.ClockedTeam:
    threads = {n: _Thread(process, n, n, n, -1) for n, process in _PROCESSES.items()}
    tree = SimpleNamespace(
        threads=threads,
        generation=1,
        has_forked=False,
        is_too_large=False,
        is_at_rest=lambda: True,
        sleeping_threads=lambda: threads,
        why_out_of_reach=lambda: None,
        close=lambda: None,
    )
    terminal = SimpleNamespace(number=3)
    output = SimpleNamespace(
        catch_up=lambda: 0,
        let_go_of_terminals=lambda: None,
        terminal_for_newborn=lambda process: (terminal, [1, 2]),
        terminal_of=lambda process: terminal if process == 2 else None,
        on_prompt=lambda terminal: None,
    )
    supervised: Any = SimpleNamespace(pid=_SUPERVISOR, output=output, check_limits=lambda: None)
    with patch.object(clocked, "ProcessTree", lambda supervisor: tree):
        return clocked.ClockedTeam(ClockPage(file), supervised)


def _scribble(file: int, how: int, data: bytes, now: int) -> None:
    """Random bytes seldom name a living thread, so most writes are whole slots."""
    if how == 0:
        os.pwrite(file, data[1:], data[0] if data else 0)
    elif how == 1:
        os.ftruncate(file, int.from_bytes(data[:2]))
    else:
        os.pwrite(file, struct.pack("=i", 8), _SLOTS_USED_AT)
        for slot, thread, kind, due, amount in zip(*[iter(data)] * 5, strict=False):
            deadline = now + pick(_STEPS, due) if due & 128 else pick(_NUMBERS, due)
            fields = _SLOT.pack(thread % 7, kind % 10, deadline, pick(_NUMBERS, amount), slot // 8)
            os.pwrite(file, fields, _HEADER_BYTES + slot % 8 * _SLOT.size)


def _play(team: clocked.ClockedTeam, file: int, data: bytes) -> None:
    now = 0
    for chunk in data.split(CUT)[:40]:
        (control, step), written = split(chunk, 2)
        _scribble(file, control & 7, written, now)

        def idle_since(_: object, since: int | None = None if control & 8 else now // 2) -> Any:
            return since

        if control & 16:
            team.note_waiting_threads()
        else:
            team.is_at_rest()
        if control & 32:
            team.told(2)
        if control & 64:
            team.wrote(2, idle_since)
        team.wake_some(idle_since)
        team.inspect()
        assert all(text.isprintable() for text in (team.obstacle or "", *team.variations))
        deadline, latest = team.next_deadline(idle_since), now + pick(_STEPS, step)
        now = latest if deadline is None or control & 128 else max(now, min(deadline, latest))
        team.set_time(now)


def _look_at_a_thread_named(name: bytes) -> None:
    """A name stands before the state in /proc, and must not be taken for it."""
    own = threading.get_native_id()
    prctl, usual = ctypes.CDLL(None).prctl, ctypes.create_string_buffer(16)
    prctl(_GET_NAME, usual)
    prctl(_SET_NAME, name)
    try:
        with closing(ProcessTree(os.getpid())) as tree:
            assert own not in tree.sleeping_threads() and own in tree.threads
    finally:
        prctl(_SET_NAME, usual)


def page(data: bytes) -> None:
    """A first byte of 0 makes the rest a thread's name. Otherwise each chunk is an instant."""
    (mode,), data = split(data, 1)
    if mode == 0:
        _look_at_a_thread_named(data)
        return
    file = os.open(scratch_file("page", b""), os.O_RDWR)
    os.ftruncate(file, PAGE_BYTES)
    with patch.object(clocked, "os", SimpleNamespace(kill=_ring)), closing(_team_on(file)) as team:
        _play(team, file, data)


PAGE = Target(
    page,
    [
        b"\0a) S (\nNSpid: 1",
        b"\1\0\0\x08\xff\xff\xff\x7f\4" + CUT + b"\1\0\0\x30",
        *(
            b"\1" + CUT.join(bytes([0x62, 3, 8 * n, 2, kind, 130, 4]) for n in range(14))
            for kind in WaitKind
        ),
    ],
    [CUT, b") ", b"\nNSpid:\t1"],
    400,
)
