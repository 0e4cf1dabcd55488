"""The archive that the manual tells a teacher to hand out."""

import re
import shutil
import subprocess
import tarfile

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import PRINTED, Event, bots
from tests.helpers import ROOT
from tests.programs.handins import write_folder


class ArchiveTests(SynchronousTestCase):
    def unpacked(self, event):
        """Return the text of each file, once every link of the report has been followed."""
        manual = (ROOT / "docs/class/tournaments.md").read_text("utf-8")
        write_folder(event.out, {"marks.csv": "private", "groups/ann.html": "private"})
        subprocess.run(re.search("(?m)^tar .*", manual)[0], shell=True, cwd=event.out, check=True)
        with tarfile.open(event.out / "public.tgz") as archive:
            files = {each.name: archive.extractfile(each).read().decode() for each in archive}
        page = files["index.html"]
        links = set(re.findall(r'<a [^>]*href="([^"]*)"', page))
        places = {f"#{name}" for name in re.findall(r' id="([^"]*)"', page)}
        self.assertEqual(links - places, files.keys() - {"index.html"})
        self.assertNotIn("private", files.values())
        return files

    def test_it_holds_what_the_report_links_to_and_output_only_if_asked(self):
        for heading in ("", "publish_output = true\n"):
            event = Event(self, heading + bots("ann", "bob"))
            event.tournament()
            event.tournament("--again", "1-1-1")
            files = self.unpacked(event)
            self.assertIn("games/1-1-1/replay.html", files)
            self.assertEqual(PRINTED in "".join(files.values()), bool(heading))

    def test_a_folder_without_its_games_leaves_no_dead_link(self):
        event = Event(self, "publish_output = true\n" + bots("ann", "bob"))
        event.tournament()
        shutil.rmtree(event.out / "games")
        event.tournament()
        self.assertEqual(len(self.unpacked(event)), 4)
