from datetime import UTC, datetime, timedelta

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from zappy.cli.hosting.keys import KeysSettings
from zappy.net.security.keys import SERVER, KeyFolder
from zappy.net.security.tls import read_certificates


class ValidityTests(SynchronousTestCase):
    def dates(self, days):
        folder = scratch_folder(self)
        KeyFolder(folder).add_server(["localhost"], days)
        [certificate] = read_certificates(folder / SERVER)
        return certificate.not_valid_before_utc, certificate.not_valid_after_utc

    def test_the_default_certificate_is_short_enough_for_apple(self):
        first, last = self.dates(KeysSettings(folder=None).days)
        self.assertEqual(last - first, timedelta(days=825, seconds=-1))

    def test_other_certificates_last_as_long_as_asked_from_now(self):
        for days in (1, 3650):
            _, last = self.dates(days)
            self.assertEqual(round((last - datetime.now(UTC)) / timedelta(1)), days)
