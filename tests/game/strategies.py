"""Random games for property tests. The maps are tiny, so that players meet."""

from hypothesis import strategies as st

from zappy.game import actions as act
from zappy.game.commands import Command, Reason, Verb
from zappy.game.resources import Resource
from zappy.game.rules.sets import RULES
from zappy.game.settings import GameSettings

TEAMS = ("red", "blue")

game_settings = st.builds(
    GameSettings,
    width=st.integers(1, 4),
    height=st.integers(2, 4),
    clients=st.integers(1, 5),
    rules=st.sampled_from(sorted(RULES)),
    seed=st.integers(0, 1000),
    display_eggs=st.booleans(),
    max_eggs=st.just(11),
    match_duration=st.sampled_from([0, 0, 0, 9]),
)

resources = st.sampled_from(Resource)
players = st.integers(0, 4)
coordinates = st.integers(0, 2)
texts = st.binary(min_size=1, max_size=6).filter(lambda text: b"\n" not in text)

_PLAIN = [v for v in Verb if v not in (Verb.TAKE, Verb.SET, Verb.BROADCAST, Verb.UNKNOWN)]
commands = st.one_of(
    st.builds(Command, st.sampled_from(_PLAIN)),
    st.just(Command(Verb.INCANTATION)),
    st.builds(Command, st.sampled_from([Verb.TAKE, Verb.SET]), resources),
    st.builds(Command, st.just(Verb.BROADCAST), text=texts),
    st.builds(Command, st.sampled_from(Verb), flaw=st.just(Reason.BAD_ARGUMENTS)),
)

actions = st.one_of(
    st.builds(act.SetTile, st.just(Resource.LINEMATE), st.just(3), coordinates, coordinates),
    st.builds(act.SetTile, resources, st.integers(0, 3), coordinates, coordinates),
    st.builds(act.Teleport, players, coordinates, coordinates),
    st.builds(act.Kill, players),
    st.builds(act.Push, players, st.sampled_from([None, 1, 2, 3, 4])),
    st.builds(act.SetLevel, players, st.integers(1, 8)),
    st.builds(act.SetInventory, players, resources, st.integers(0, 3)),
    st.builds(act.AddEgg, st.sampled_from(TEAMS), coordinates, coordinates),
    st.builds(act.BreakEgg, st.integers(0, 12)),
    st.builds(act.BroadcastFrom, texts, coordinates, coordinates),
    st.builds(act.StartRitual, st.just(1), coordinates, coordinates),
    st.builds(act.SetPaused, st.sampled_from([False, False, True])),
    st.builds(act.SetHunger, st.booleans()),
    st.builds(act.SetRefills, st.booleans()),
    st.builds(act.SetFrequency, st.integers(1, 200)),
    st.builds(act.TellPlayers, texts),
    st.builds(act.TellViewers, texts),
)

waits = st.one_of(st.integers(0, 15_000), st.integers(0, 400_000))
