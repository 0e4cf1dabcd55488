from pathlib import Path

from twisted.trial.unittest import SynchronousTestCase

from zappy.net.ports.endpoints import Endpoint

HERE = Path("/etc/zappy")


class EndpointTests(SynchronousTestCase):
    def test_forms(self):
        for text, expected in {
            "80": Endpoint(80, "127.0.0.1"),
            "tcp:80": Endpoint(80, "127.0.0.1"),
            "0.0.0.0:80": Endpoint(80, "0.0.0.0"),
            "[::]:80": Endpoint(80, "::"),
            "tcp6:port=80": Endpoint(80, "::1"),
            r"tcp:80:interface=\:\:1": Endpoint(80, "::1"),
            "tls:80:interface=[::]:team=a=b": Endpoint(80, "::", tls=True, options={"team": "a=b"}),
            "ssl:80:certKey=c:privateKey=/k": Endpoint(
                80, "127.0.0.1", None, True, HERE / "c", Path("/k")
            ),
            "unix:run/a.sock": Endpoint(path=HERE / "run/a.sock"),
        }.items():
            self.assertEqual(Endpoint.parse(text, HERE, ["team"]), expected, text)

    def test_mistakes_are_named(self):
        for text, cause in {
            "": "write PORT",
            "udp:80": "write PORT",
            "70000": "from 0 to 65535",
            "tcp:http": "from 0 to 65535",
            "tcp:80:iface=1.2.3.4": "none of port=, interface=",
            "tcp:80:interface=example.org": "no IP address",
            "tcp:80:certKey=c": "none of",
            "tcp:80:port=81": "given twice",
            "tcp:interface=0.0.0.0": "names no port",
        }.items():
            self.assertIn(cause, str(self.assertRaises(ValueError, Endpoint.parse, text, HERE)))
