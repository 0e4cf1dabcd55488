from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Table, capture_log, scratch_folder
from zappy.base.errors import UserError
from zappy.base.settings import parse_settings
from zappy.cli.hosting.serve import as_classic
from zappy.cli.watching import view
from zappy.replay.reader import Replay
from zappy.server.settings import ServerSettings


def parse(*arguments):
    return parse_settings(ServerSettings(), list(map(str, arguments)), "zappy", "")


class SettingsTests(SynchronousTestCase):
    def file(self, data):
        path = scratch_folder(self) / "game.toml"
        path.write_bytes(data)
        return path

    def refusal(self, *arguments):
        return str(self.assertRaises(UserError, parse, *arguments))

    def test_defaults(self):
        s = parse()
        self.assertEqual(
            (s.port, s.interface, s.width, s.height, s.teams, s.clients, s.freq, s.rules),
            (4242, "0.0.0.0", 20, 20, ("red", "blue"), 6, 100, "standard"),
        )
        self.assertEqual(
            (s.max_line, s.max_client_output, s.max_total_output, s.max_connections, s.max_eggs),
            (2**16, 2**22, 2**27, 16_384, 20_000),
        )

    def test_the_references_command_line(self):
        line = "-p 1 -x 9 -x 2 -y 3 -n a b -c 4 -n c -f 5 --auto-start off --display-eggs true"
        self.assertEqual(
            parse(*line.split(), "--match_duration", 60, "-v"),
            ServerSettings(
                port=1,
                width=2,
                height=3,
                teams=("a", "b", "c"),
                clients=4,
                freq=5,
                auto_start=False,
                display_eggs=True,
                match_duration=60,
                verbose=True,
            ),
        )

    def test_bad_flags(self):
        for line, message in {
            "-x 501": "-x/--width must be a whole number from 1 to 500, not '501'",
            "-y -1": "-y/--height must be a whole number from 1 to 500, not '-1'",
            "-f 1.5": "-f/--freq must be a whole number from 1 to 10000, not '1.5'",
            "-p 10x": "-p/--port must be a whole number from 0 to 65535, not '10x'",
            "-s maybe": "-s/--auto-start must be true or false, not 'maybe'",
            "--rules x": "--rules must be one of standard, reference",
            "--widht 5": "unknown option --widht; did you mean --width?",
            "--po 5": "unknown option --po",
            "stray": "unexpected word 'stray'",
            "-n": "expected at least one argument",
            "-n a a": "the team 'a' is named twice",
            "-n GRAPHIC": "a team cannot be named GRAPHIC",
            "-n a\x1bb": "printable",
            "-c 10001": "need 20002 eggs, but --max-eggs is 20000",
        }.items():
            self.assertIn(message, self.refusal(*line.split()))

    def test_flags_win_over_the_file(self):
        path = self.file(b'width = 11\nheight = 12\nteams = ["a"]\nauto-start = "off"\n')
        self.assertEqual(
            parse("-x", 5, "--config", path, "-n", "b"),
            ServerSettings(width=5, height=12, teams=("b",), auto_start=False),
        )

    def test_a_file_saved_on_windows(self):
        path = self.file('\ufeffwidth = 11\r\nteams = ["équipe"]\r\n'.encode())
        self.assertEqual(parse("--config", path), ServerSettings(width=11, teams=("équipe",)))

    def test_bad_files(self):
        for data, message in {
            b"widht = 3": "unknown setting 'widht'; did you mean width?",
            b"width = 0": "width must be a whole number from 1 to 500, not 0",
            b"width = true": "width must be a whole number",
            b'teams = "red"': "teams must be a list of strings, not 'red'",
            b"teams = []": "from 1 to 1000 teams",
            b"[server]\nwidth = 3": "remove the [server] line",
            b"max-line = 99\nmax_line = 99": "max_line is set twice",
            b"width = 3\nheight": "is not valid TOML",
            "width = 3".encode("utf-16"): "save it as UTF-8",
        }.items():
            self.assertIn(message, self.refusal("--config", self.file(data)))
        self.assertIn("cannot read", self.refusal("--config", scratch_folder(self) / "none"))

    def test_the_example_file_gives_the_defaults(self):
        self.assertEqual(parse("--config", ROOT / "conf/server.toml"), ServerSettings())


class FlagTests(SynchronousTestCase):
    def test_every_classic_port_is_on_the_chosen_interface(self):
        settings = as_classic.make_parser("x").parse(
            ["--interface=127.0.0.1", "-p5000", "-p", "5001", "-t9"]
        )
        ports = [(each.interface, each.port) for each in settings.game_endpoints]
        self.assertEqual((ports, settings.freq), ([("127.0.0.1", 5000), ("127.0.0.1", 5001)], 9))

    def test_a_list_flag_leaves_a_file_name_alone(self):
        settings = view.main.make_parser("x").parse(["--web-host", "a", "g.zr"])
        self.assertEqual((settings.web_host, settings.file.name), (("a",), "g.zr"))


class PythonAPITests(SynchronousTestCase):
    def test_a_bad_value_is_refused_as_its_flag_would_be(self):
        for bad, why in (
            ({"clock": "lockstpe"}, "clock must be one of"),
            ({"width": 0}, "width must be a whole number from 1 to 500, not 0"),
            ({"freq": True}, "freq must be a whole number"),
            ({"max_line": None}, "max_line must be a whole number"),
            ({"teams": "red"}, "teams must be a list of strings"),
            ({"admin": "nowhere"}, "admin nowhere: write PORT"),
            ({"teams": ["a", "a"]}, "named twice"),
        ):
            self.assertIn(why, str(self.assertRaises(ValueError, ServerSettings, **bad)))

    def test_a_game_server_records_and_says_what_it_cannot_do(self):
        folder, log = scratch_folder(self), capture_log(self)
        table = Table(record=str(folder / "g.zr"), result=folder / "g.json", web_port=8080)
        table.join()
        table.server.stopService()
        self.assertEqual(Replay(folder / "g.zr").result.teams[0].joined, 1)
        self.assertIn('"joined": 1', (folder / "g.json").read_text())
        self.assertIn("GameServer ignores web_port", log[0])
