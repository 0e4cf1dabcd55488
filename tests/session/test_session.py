import re

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Events
from zappy.game import events as ev
from zappy.game.actions import DeclareWinner, Kill, Teleport
from zappy.game.commands import Command, Verb
from zappy.game.picture import Picture
from zappy.game.settings import GameSettings
from zappy.session.session import Observer, Session
from zappy.wire.dialects import EPITECH


class Client:
    dialect = EPITECH
    player = None
    heard = b""

    def admitted(self, player, team):
        self.player = player

    def send(self, data):
        self.heard += data

    def close(self):
        pass


def seated(*teams):
    session = Session(GameSettings())
    for team in teams:
        session.join(Client(), team)
    return session


class RunningTests(SynchronousTestCase):
    def test_it_stops_when_a_named_player_has_had_its_last_reply(self):
        session = seated("red", "red", "blue")
        session.submit(0, [Command(Verb.LEFT)] * 2)
        session.submit(1, [Command(Verb.INVENTORY)])
        session.submit(2, [Command(Verb.FORK)])
        self.assertEqual((session.run_until_asked({0, 2}, 10**6), session.view.units), ([0], 14))
        self.assertEqual((session.run_until_asked({0, 2}, 20_000), session.view.units), ([], 20))
        self.assertEqual((session.run_until_asked({0, 2}, 10**6), session.view.units), ([2], 42))

    def test_it_stops_when_a_named_player_dies(self):
        session = seated("red")
        self.assertEqual((session.run_until_asked({0}, 10**7), session.view.units), ([0], 1260))


class ObserverTests(SynchronousTestCase):
    def test_an_observer_sees_the_world_as_its_events_left_it_though_another_acts(self):
        test, session = self, seated()

        class Meddler(Observer):
            def events(self, events):
                if any(type(event) is ev.Joined for event in events):
                    session.operate(Teleport(0, 1, 2))
                    session.operate(Kill(0))

        class Painter(Observer):
            def began(self, session):
                self.picture = Picture.of(session.view)

            def events(self, events):
                for event in events:
                    self.picture.apply(event)
                test.assertEqual(self.picture, Picture.of(session.view))

        for observer in (Meddler(), Painter(), story := Events()):
            session.subscribe(observer)
        session.join(Client(), "red")
        self.assertEqual(
            [type(event) for event in story],
            [ev.Join, ev.Joined, ev.Operate, ev.Moved, ev.Operate, ev.Gone],
        )

    def test_an_observer_is_woken_at_its_tick_and_hears_the_end_once(self):
        session, calls = seated("red"), []

        class Sleeper(Observer):
            def began(self, session):
                self.wake_at = 4321

            def events(self, events):
                calls.append((session.view.now, len(events)))

            def woken(self):
                calls.append(session.view.now)

            def ended(self, result):
                calls.append(result.winner)

        session.subscribe(Sleeper())
        session.advance(9000)
        session.operate(DeclareWinner("blue"))
        session.publish()
        session.finish()
        self.assertEqual(calls, [4321, (9000, 2), "blue"])

    def test_no_package_reaches_past_the_read_only_view(self):
        offenders = [
            path.name
            for path in (ROOT / "zappy").rglob("*.py")
            if not {"game", "minigames"} & set(path.relative_to(ROOT).parts)
            if re.search(r"game\.world\b", path.read_text())
        ]
        self.assertEqual(offenders, [])
