from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from zappy.base.errors import UserError
from zappy.minigames.jinn import wire

ALICE = wire.PlayerInfo("Alice", "Rouge", 105, 105, 7, 1, 7)
REQUESTS = {
    "sort;#": wire.AskSpells(),
    "equipe;#": wire.AskTeams(),
    "informationpartie;#": wire.AskGame(),
    "joueur;Zoé;Les Bleus;a;b;#": wire.JoinGame("Zoé", "Les Bleus", ("a", "b")),
    "message;salut;#": wire.Say("salut"),
    "action;a;-1;-1;0;2;#": wire.Cast("a", None, ((0, 2),)),
    "action;a;0;0;1;2;3;4;#": wire.Cast("a", (0, 0), ((1, 2), (3, 4))),
    "fintour;#": wire.EndTurn(),
    "quitterpartie;#": wire.LeaveGame(),
    "quitter;#": wire.Quit(),
}
EVENTS = {
    "sort;a;b;1;5;3;4;2;90;#": wire.SpellList((wire.SpellInfo("a", "b", True, 5, 3, 4, 2, 90),)),
    "equipe;#": wire.TeamList(()),
    "informationpartie;2;0;3;#": wire.GameInfo(2, 0, 3),
    "joueur;Alice;Rouge;105;105;7;1;7;a;#": wire.JoinAccepted(ALICE, ("a",)),
    "erreur;#": wire.ErrorMessage(),
    "erreur;la partie est pleine;#": wire.ErrorMessage(wire.GAME_FULL),
    "demaragepartie;#": wire.GameStarted(),
    "tourde;Bob;#": wire.Turn("Bob"),
    "fintourpartie;#": wire.RoundEnded(),
    "infojoueur;Alice;Rouge;105;105;7;Eau;7;#": ALICE,
    "infojoueur;Bob;Bleu;-1;-1;-1;-1;-1;#": wire.PlayerInfo("Bob", "Bleu"),
    "infocase;0;1;@@@@@@@;500;-1;-1;-1;-1;1;-1;#": wire.CellInfo(0, 1, None, 500, base_attack=1),
    "infosort;a;27;Alice;2;0;1;#": wire.EffectInfo("a", 27, "Alice", 2, 0, 1),
    "reussitesort;a;0;1;FALSE;#": wire.CastResult("a", 0, 1, False),
    "message;Alice;salut;#": wire.Chat("Alice", "salut"),
    "mort;Bob;#": wire.PlayerDied("Bob"),
    "quitterpartie;Bob;#": wire.PlayerLeft("Bob"),
    "finpartie;Rouge;#": wire.TeamWon("Rouge"),
}
WHOLE = [text.encode() for text in (*REQUESTS, *EVENTS)]
PIECES = sorted({word for text in WHOLE for word in (text, text[:-1], *text.split(b";"))})
STREAMS = st.lists(st.sampled_from([*PIECES, b";"]) | st.binary(max_size=6), max_size=30)


def read_requests(data):
    return [wire.parse_request(frame) for frame in data.split(b"#")[:-1]]


def read_events(data):
    return wire.EventDecoder().feed(data)


class WireTests(SynchronousTestCase):
    def test_each_message_is_written_and_read(self):
        for read, examples in ((read_requests, REQUESTS), (read_events, EVENTS)):
            for text, message in examples.items():
                self.assertEqual(wire.encode(message), text.encode())
                self.assertEqual(read(text.encode()), [message])

    def test_empty_fields_and_a_missing_last_semicolon(self):
        messages = read_requests(b"sort#\r\nmessage;;;a#")
        self.assertEqual(messages, [wire.AskSpells(), wire.Say("a")])

    def test_the_empty_field_stands_for_any_missing_argument(self):
        requests = {
            "action;a;@;@;0;1;@;@;#": wire.Cast("a", None, ((0, 1),)),
            "joueur;@;Bleu;a;@;#": wire.JoinGame("", "Bleu", ("a",)),
            "message;@;#": wire.Say(""),
        }
        events = {
            "infocase;0;1;@;500;@;@;@;@;1;@;#": wire.CellInfo(0, 1, None, 500, base_attack=1),
            "infojoueur;Bob;Bleu;@;@;@;@;@;#": wire.PlayerInfo("Bob", "Bleu"),
            "sort;a;@;@;5;0;5;1;100;#": wire.SpellList(
                (wire.SpellInfo("a", "", 0, 5, 0, 5, 1, 100),)
            ),
            "equipe;@;#": wire.TeamList(()),
            "erreur;@;#": wire.ErrorMessage(),
        }
        for read, examples in ((read_requests, requests), (read_events, events)):
            for text, message in examples.items():
                data = text.replace("@", wire.NO_TEXT).encode()
                self.assertEqual(read(data), [message])

    def test_the_originals_unterminated_errors(self):
        data = f"erreur;{wire.BAD_NAME}equipe;#erreur;{wire.GAME_FULL}".encode()
        expected = [
            wire.ErrorMessage(wire.BAD_NAME),
            wire.TeamList(()),
            wire.ErrorMessage(wire.GAME_FULL),
        ]
        self.assertEqual(wire.EventDecoder().feed(data), expected)

    def test_text_cannot_become_a_message(self):
        self.assertEqual(wire.encode(wire.Say("a;#quitter;#")), b"message;aquitter;#")

    def test_the_bound(self):
        decoder = wire.EventDecoder()
        self.assertEqual(decoder.feed(b"x" * wire.MAX_EVENT), [])
        self.assertRaises(UserError, decoder.feed, b"x")

    @settings(max_examples=100)
    @given(STREAMS)
    def test_any_stream_reads_the_same_however_it_is_cut(self, pieces):
        data = b"".join(pieces)
        decoder = wire.EventDecoder()
        bytewise = [message for byte in data for message in decoder.feed(bytes([byte]))]
        self.assertEqual(bytewise, read_events(data))

    @settings(max_examples=100)
    @given(STREAMS)
    def test_any_frame_is_a_request_or_junk(self, pieces):
        for request in read_requests(b"".join(pieces)):
            self.assertIsInstance(request, wire.Request | wire.Junk)
