"""Chooses what to ask a server that the viewer watches, ten times a second.

Epitech's server reports no refills, and students' may report no moves or levels either, so the
viewer asks for all of these in turn. Nothing waits here to be sent: each beat's requests are made
afresh, so a server that does not read costs no memory.
"""

from zappy.wire.gui_reader import GUIReader

BEAT_SECONDS = 0.1

_TILES_A_SECOND = 2000
#: How many players are asked about in a beat. Positions are only asked where moves go untold.
_PLAYERS_A_BEAT = {"pin": 4, "plv": 1, "ppo": 20}
_QUESTIONS_A_BEAT = 50
#: What a greeting should hold, and the request for each part.
GREETING = {"msz": b"msz", "sgt": b"sgt", "tna": b"tna", "bct": b"mct"}
_BEATS_A_ROUND = 10


class RequestPlanner:
    """Decides, beat by beat, which requests keep a `GUIReader`'s picture current."""

    def __init__(self, reader: GUIReader) -> None:
        self._reader = reader
        self._beats = 0
        self._next_map_beat = _BEATS_A_ROUND
        self._unasked: dict[str, list[int]] = {word: [] for word in _PLAYERS_A_BEAT}
        #: Whether to write players' numbers in the other way than the server does.
        self._other_spelling = False
        #: In this round: what was asked about players, and how often the server said no.
        self._asked: set[tuple[str, int]] = set()
        self.refusals = 0
        #: The frequency that a tab has asked for, until it is sent.
        self.frequency: int | None = None

    def next_beat(self) -> list[bytes]:
        """Return the lines to send now."""
        reader, turn = self._reader, self._beats % _BEATS_A_ROUND
        self._beats += 1
        if not turn:
            self._review_spelling()
        # These go one to a beat, since some servers take only one line from each read.
        if self.frequency is not None:
            line, self.frequency = b"sst %d" % self.frequency, None
            # If the server refuses this, that says nothing about how it wants players written.
            self.refusals -= 1
            return [line]
        if turn < len(GREETING):
            word, request = list(GREETING.items())[turn]
            if word not in reader.understood:
                reader.note(f"no {request!r}", f"did not greet the GUI with `{word}`")
                return [request]
            # Its answer shows that the server is alive, and that the frequency still holds.
            if word == "sgt":
                return [request]
        if not reader.picture.stocks:
            return []
        if self._beats >= self._next_map_beat:
            beats = len(reader.picture.stocks) / _TILES_A_SECOND / BEAT_SECONDS
            self._next_map_beat = self._beats + max(_BEATS_A_ROUND, round(beats))
            return [b"mct"]
        questions = self._about_players()
        self._asked.update(questions)
        prefix = "#" if reader.writes_hash != self._other_spelling else ""
        return [f"{word} {prefix}{number}".encode() for word, number in questions]

    def _about_players(self) -> list[tuple[str, int]]:
        reader, players = self._reader, self._reader.picture.players
        urgent = min(len(reader.questions), _QUESTIONS_A_BEAT)
        questions = [reader.questions.pop() for _ in range(urgent)]
        for word, count in _PLAYERS_A_BEAT.items():
            if word != "ppo" or reader.hides_moves:
                waiting = self._unasked[word] or list(players)
                questions += [(word, number) for number in waiting[:count]]
                self._unasked[word] = waiting[count:]
        return [question for question in dict.fromkeys(questions) if question[1] in players]

    def _review_spelling(self) -> None:
        """Try the other way to write a number, if most questions got no proper answer."""
        reader = self._reader
        asked = {each for each in self._asked if each[1] in reader.picture.players}
        if asked and not (asked & reader.heard and self.refusals < len(asked)):
            self._other_spelling = not self._other_spelling
        elif asked and self._other_spelling and reader.writes_hash:
            reader.note("spelling", "writes a player as `#1`, but answers only requests about `1`")
        self._asked.clear()
        reader.heard.clear()
        self.refusals = 0
