"""What a GUI is told on arrival, and the answers to its requests."""

from itertools import product

from zappy.checker.catalogue import Group
from zappy.checker.server.checks.protocol.robustness import STREAM_BYTES
from zappy.checker.server.stage.errands import fetch_any_stone
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport, Watcher, watch
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Area, Fault, NotApplicable, Silence, on_fault, quoted
from zappy.game.commands import Verb
from zappy.game.rules.geometry import FACINGS
from zappy.wire.gui_forms import FORMS, REFUSALS

GUI = Group("gui", Setup(width=12, height=10), needs="accepted", area=Area.GUI)

_MOST_TILES = 2500


async def _sized(scene: ServerScene) -> tuple[int, int]:
    if scene.is_shared:
        await join(scene)
    if scene.size[0] * scene.size[1] > _MOST_TILES:
        raise NotApplicable(f"the map has more than {_MOST_TILES} tiles")
    return scene.size


async def _expect_map(watcher: Watcher, size: tuple[int, int]) -> None:
    lacking = set(product(*map(range, size)))
    first = await watcher.expect("bct")
    lacking.discard(first.numbers[:2])
    while lacking and (
        report := await watcher.wait_for(
            lambda each: each.word == "bct" and each.numbers[:2] in lacking
        )
    ):
        lacking.discard(report.numbers[:2])
    if lacking:
        is_swapped = any(each.numbers[:2] == (0, size[0] - 1) for each in watcher.reports)
        got = "none for {} of them, such as {} {}".format(len(lacking), *min(lacking))
        cause = "X and Y are swapped" if is_swapped and size[0] > size[1] else ""
        raise Fault(f"a `bct` for each of the {size[0] * size[1]} tiles", got, cause)


@GUI.check()
async def accepted(scene: ServerScene) -> None:
    """A client that gives GRAPHIC for its team is a GUI."""
    if (await watch(scene)).got_numbers:
        scene.note(
            "It answers GRAPHIC with a slot count and the map's size, which the reference server "
            "does not, and which trips GUIs that stop at an unknown line."
        )


@GUI.check()
async def greeting(scene: ServerScene) -> None:
    """Without asking, a new GUI is sent `msz`, `sgt`, a `bct` for each tile and a `tna` for each
    team.
    """
    size = await _sized(scene)
    watcher = await watch(scene)
    with on_fault(where=" in the greeting"):
        await watcher.expect("msz", *size)
        await watcher.expect("sgt", scene.setup.freq)
        for team in scene.setup.teams:
            await watcher.expect("tna", text=team.encode())
        await _expect_map(watcher, size)


@GUI.check(like="greeting arrival")
async def late_arrival(scene: ServerScene) -> None:
    """A new GUI is sent a `pnw` for each player who is already there."""
    player = await join(scene, 1)
    await (await watch(scene)).expect("pnw", text=player.team.encode())


@GUI.check(like="fork")
async def known_words(scene: ServerScene, watcher: Watcher, player: AIClient) -> None:
    """A GUI is sent only the lines of the protocol."""
    await player.walk(Verb.FORWARD, Verb.FORK)
    reports = await watcher.settle()
    strays = {each.word: each.line.text for each in reports if each.word not in FORMS}
    if strays:
        examples = ", ".join(map(quoted, list(strays.values())[:3]))
        scene.note(f"It sends {examples}, which trips GUIs that stop at an unknown line.")
    if (
        not scene.is_classic
        and not scene.is_shared
        and not any(
            each.word == "enw" and each.is_sound and each.numbers[1] < 0 for each in reports
        )
    ):
        scene.note(
            "The greeting has no `enw #e #-1 X Y` for the starting eggs, so GUIs cannot show them."
        )


@GUI.check(lane="prompt")
async def prompt(scene: ServerScene, watcher: Watcher) -> None:
    """An answer is sent at once. It does not wait for the next thing that wakes the server."""
    await watcher.request("msz")
    since = scene.now
    if await watcher.wait_for(lambda each: each.word in ("msz", *REFUSALS)):
        return
    fault = watcher.connection.silence("an answer to `msz`", since)
    await join(scene)
    if report := await watcher.wait_for(lambda each: each.word == "msz"):
        got = f"{quoted(report.line.text)}, but only once another client had spoken"
        cause = "replies are not flushed until something else wakes the server"
        raise Fault(fault.expected, got, cause, at=report.line)
    raise Fault(fault.expected, fault.got, blame="gui.msz")


@GUI.check("prompt")
async def msz(scene: ServerScene) -> None:
    """`msz` is answered with the width and the height."""
    size, watcher = await _sized(scene), await watch(scene)
    await watcher.request("msz")
    await watcher.expect("msz", *size)


@GUI.check("prompt", like="msz")
async def bct(scene: ServerScene) -> None:
    """`bct X Y` is answered with that tile's seven amounts."""
    (width, _), watcher = await _sized(scene), await watch(scene)
    for x in (width - 1, 0):
        await watcher.request(f"bct {x} 0")
        await watcher.expect("bct", x, 0)


@GUI.check("prompt msz", like="second-gui", lane="prompt")
async def own_answers(scene: ServerScene, asker: Watcher) -> None:
    """Only the GUI that has asked is sent the answer."""
    bystander, times = await second_watcher(scene), 4
    if bystander is None:
        return
    await bystander.settle()
    for request in ("msz", "tna", "bct 1 1"):
        for _ in range(times):
            await asker.request(request)
        await asker.settle()
        words = request.encode().split()
        copies = [r for r in await bystander.settle() if r.line.text.split()[: len(words)] == words]
        # Some servers send the whole map now and then, unasked.
        if len(copies) == times * (len(scene.setup.teams) if request == "tna" else 1):
            scene.note(f"One GUI's `{request}` is answered to all GUIs.")


async def second_watcher(scene: ServerScene) -> Watcher | None:
    """Return another GUI, or None if the server refuses it, as the subjects let it."""
    try:
        return await watch(scene, "GUI 2")
    except Silence:
        raise
    except Fault:
        return None


@GUI.check("prompt", like="msz bct")
async def mct(scene: ServerScene) -> None:
    """`mct` is answered with a `bct` for each tile."""
    size, watcher = await _sized(scene), await watch(scene)
    await watcher.request("mct")
    await _expect_map(watcher, size)


@GUI.check("prompt mct", like="robustness.long-stream", lane="stream", needs_start=True, units=300)
async def long_stream(scene: ServerScene, watcher: Watcher) -> None:
    """A GUI is sent all its lines, however many bytes its connection has carried."""
    await watcher.settle()
    while watcher.connection.received_bytes < STREAM_BYTES:
        watcher.drain()
        watcher.connection.send(b"mct")
        try:
            await _expect_map(watcher, scene.size)
        except Fault as fault:
            carried = watcher.connection.received_bytes
            fault.got += f": output stops or slips after {carried:,} bytes"
            fault.cut_to(tuple(scene.transcript.recent)[-3:])
            raise


@GUI.check("prompt", like="msz")
async def tna(scene: ServerScene, watcher: Watcher) -> None:
    """`tna` is answered with a line for each team."""
    await watcher.request("tna")
    for team in scene.setup.teams:
        await watcher.expect("tna", text=team.encode())


@GUI.check("prompt", like="msz")
async def sgt(scene: ServerScene, watcher: Watcher) -> None:
    """`sgt` is answered with the frequency."""
    await watcher.request("sgt")
    await watcher.expect("sgt", scene.setup.freq)


@GUI.check(lane="arrival", units=200)
async def arrival(scene: ServerScene) -> None:
    """A player who joins is announced with `pnw`: its number, tile, facing, level and team."""
    watcher = await watch(scene)
    # Facings that are numbered from 0 show in one birth of four.
    for team in range(1 if scene.is_shared else min(16, scene.setup.clients)):
        _, report = await watcher.admit(team)
        _, x, y, facing, level = report.numbers
        width, height = scene.size
        if not (0 <= x < width and 0 <= y < height):
            raise Fault(f"a tile of the {width}×{height} map", report.line)
        if facing not in FACINGS:
            raise Fault("a facing from 1 to 4", report.line)
        if level != 1:
            raise Fault("level 1", report.line)


async def ask_about(watcher: Watcher, word: str, number: int, blame: str = "") -> GUIReport:
    """Return the answer to a request about a player, in whichever spelling the server takes."""
    for _ in range(2):
        await watcher.request(word, number)
        since = watcher.scene.now
        report = await watcher.wait_for(
            lambda each: (
                each.word in ("sbp", "suc")
                or (each.word == word and each.numbers[:1] in ((), (number,)))
            )
        )
        if report and report.is_sound and report.word == word:
            return report
        watcher.reports.extend([report] if report else [])
        if report and report.word == word:
            break
        watcher.id_prefix = b"" if watcher.id_prefix else b"#"
    raise watcher.missing(word, f"`{word} {FORMS[word].replace('#n', f'#{number}')}`", since, blame)


@GUI.check("prompt", like="msz", lane="players")
async def ppo(watcher: Watcher) -> None:
    """`ppo #n` is answered with the player's tile and facing."""
    _, born = await watcher.admit()
    if (report := await ask_about(watcher, "ppo", born.numbers[0])).numbers != born.numbers[:4]:
        raise Fault(f"the place in {quoted(born.line.text)}", report.line)


@GUI.check("prompt", like="ppo msz", lane="players")
async def plv(watcher: Watcher) -> None:
    """`plv #n` is answered with the player's level."""
    _, born = await watcher.admit()
    if (report := await ask_about(watcher, "plv", born.numbers[0])).numbers[1] != 1:
        raise Fault("level 1", report.line)


@GUI.check("prompt commands.take", like="ppo msz", lane="players", units=100)
async def pin(watcher: Watcher) -> None:
    """`pin #n` is answered with the player's tile and what it carries."""
    player, born = await watcher.admit()
    if (report := await ask_about(watcher, "pin", born.numbers[0])).numbers[:3] != born.numbers[:3]:
        raise Fault(f"the tile in {quoted(born.line.text)}", report.line, is_sure=True)
    await fetch_any_stone(player)
    stones = (await player.inventory()).stock[1:]
    if (report := await ask_about(watcher, "pin", born.numbers[0])).numbers[4:] != stones:
        raise Fault("the stones " + " ".join(map(str, stones)) + " after the food", report.line)


@GUI.check(lane="players")
async def ids(scene: ServerScene, watcher: Watcher) -> None:
    """A player's number is written as the dialect has it: `#3`, or `3` in the older ones."""
    usual = scene.dialect.gui.id_prefix
    _, born = await watcher.admit()
    if watcher.id_prefix != usual:
        scene.note(
            f"It writes {quoted(born.line.text)}, "
            f"which trips GUIs that expect {'a' if usual else 'no'} `#`."
        )
    watcher.id_prefix = usual
    try:
        await ask_about(watcher, "ppo", born.numbers[0])
    except Fault:
        # It takes no spelling at all, which the check of that request says.
        return
    if watcher.id_prefix != usual:
        scene.note(
            f"It does not answer `ppo {usual.decode()}n`, which trips GUIs that ask that way."
        )


@GUI.check("arrival look.format prompt", lane="world", units=150)
async def same_world(scene: ServerScene, watcher: Watcher) -> None:
    """A GUI and a player see the same things on a tile."""
    for team in range(2 if scene.is_shared else min(8, scene.setup.clients)):
        player, born = await watcher.admit(team)
        number, x, y, *_ = born.numbers
        # Food comes and goes under the classic rules.
        first = int(scene.is_classic)
        seen = (await player.look()).here.stock[first:]
        await watcher.request(f"bct {x} {y}")
        report = await watcher.expect("bct", x, y, blame="gui.bct")
        if report.numbers[2 + first :] != seen == (await player.look()).here.stock[first:]:
            amounts = " ".join(map(str, seen))
            raise Fault(f"the amounts {amounts}, which player {number} sees there", report.line)


async def _refusal(watcher: Watcher, request: str) -> GUIReport | None:
    await watcher.request(request)
    word = request.split()[0]
    return await watcher.wait_for(
        lambda each: (
            each.word in ("suc", "sbp", "ko")
            or (each.word == word and each.line.text.split()[1:3] == request.encode().split()[1:3])
        )
    )


@GUI.check("prompt", like="msz", lane="errors")
async def unknown_request(watcher: Watcher) -> None:
    """An unknown request is answered with `suc`."""
    await watcher.request("xyz")
    await watcher.expect("suc")


@GUI.check("prompt", like="bct unknown-request", lane="errors")
async def bad_parameter(scene: ServerScene, watcher: Watcher) -> None:
    """A request about a tile or a player that does not exist is answered with `sbp`."""
    # The classic reference server says `suc` for a tile that is off the map.
    allowed = ("sbp", "suc") if scene.is_classic else ("sbp",)
    for request in ("bct 999 999", "bct -1 0", f"ppo {scene.dialect.gui.id_prefix.decode()}9999"):
        if (report := await _refusal(watcher, request)) is None:
            raise watcher.missing(request.split()[0], "`sbp`", watcher.connection.sent_at)
        if report.word not in allowed:
            raise Fault("`sbp`", report.line)


@GUI.check("prompt", like="sgt fork", lane="speed", needs_start=True, units=100)
async def sst(scene: ServerScene, watcher: Watcher) -> None:
    """`sst T` changes the frequency, and is answered with `sst T` or `sgt T`."""
    slower = scene.setup.freq // 2
    await watcher.request(f"sst {slower}")
    if not await watcher.wait_for(
        lambda each: each.word in ("sst", "sgt") and each.numbers == (slower,)
    ):
        raise watcher.missing("sst", f"`sst {slower}`", watcher.connection.sent_at)
    due = scene.rules.durations[Verb.FORK] / slower
    player = await join(scene)
    player.send(Verb.FORK)
    began = scene.now
    await player.reply(2 * scene.rules.durations[Verb.FORK], blame="commands.fork")
    # Some servers answer first and wait afterwards.
    await player.catch_up(2 * scene.rules.durations[Verb.FORK])
    if (took := scene.now - began) < 0.75 * due:
        cause = "the new frequency is announced but not used" * (0.45 < took / due < 0.6)
        raise Fault(f"a Fork of {due:.2f} s", f"one of {took:.2f} s", cause, blame="timing.fork")


@GUI.check("prompt sgt", like="sst", lane="errors", needs_start=True)
async def sst_zero(scene: ServerScene, watcher: Watcher) -> None:
    """`sst 0` is refused, and the frequency stays as it was."""
    await watcher.request("sst 0")
    await watcher.wait_for(lambda each: each.word in ("sst", "sgt", "sbp", "suc", "ko"))
    await watcher.request("sgt")
    with on_fault(where=", after `sst 0`"):
        await watcher.expect("sgt", scene.setup.freq)
