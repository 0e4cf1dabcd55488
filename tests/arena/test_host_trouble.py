"""This computer's trouble stops a run with its cause, and is held against no bot."""

import json
import os
import shutil
import subprocess

import msgspec
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.arena.events import Event, bots, require_sandbox
from tests.helpers import scratch_folder
from tests.processes import BIN, TIMEOUT
from tests.programs.handins import SCRIPT, commit, write_folder
from zappy import __version__
from zappy.arena.match.cluster import play_on_worker
from zappy.arena.match.entrant import Entrant, Program
from zappy.arena.match.job import Job, MatchRules
from zappy.arena.match.runner import GameProcess
from zappy.base.errors import UserError
from zappy.programs.supervision.sandbox import Sandbox


class IntakeTests(SynchronousTestCase):
    def setUp(self):
        self.event = event = Event(self)
        self.repository, self.away = event.folder / "ann", event.folder / "away"
        commit(self.away, {"zappy_ai": SCRIPT})
        ann = f"[[bot]]\nsource = '{self.repository.as_uri()}'\nsandbox = false\n"
        event.file.write_text(ann + bots("bob", "cy"))

    def test_a_failed_fetch_stops_a_tournament_and_is_tried_again(self):
        error = self.assertRaises(UserError, self.event.tournament)
        self.assertRegex(str(error), "ann .git failed: .* does not appear to be a git repository")
        self.assertEqual(self.event.progress().record, ({}, [], {}))
        self.away.rename(self.repository)
        self.assertIn("ann wins", self.event.tournament())

    def test_a_failed_fetch_stops_a_quiet_ladder_and_leaves_its_pages(self):
        self.away.rename(self.repository)
        self.event.ladder("--games", 1)
        before = self.event.read("site/ranking.json")
        self.repository.rename(self.away)
        self.assertIn("git failed", str(self.assertRaises(UserError, self.event.ladder, "--quiet")))
        self.assertEqual((self.event.jobs, self.event.read("site/ranking.json")), ([], before))

    def test_a_repository_that_answers_and_lacks_the_ref_forfeits(self):
        self.away.rename(self.repository)
        self.event.file.write_text(self.event.file.read_text().replace("ann'", "ann#due'"))
        self.assertIn(
            "ann forfeits its games: the repository has no 'due'", self.event.tournament()
        )

    def test_a_program_that_this_computer_lacks_is_not_the_bots_fault(self):
        write_folder(self.event.folder, {"in/Makefile": "zappy_ai:", "in/Bot.java": ""})
        for keys, cause in (
            ("build = 'cd . && no-such-javac Bot.java'", "needs no-such-javac, which is not"),
            ("build = 'no-such-javac Bot.java; false'", "needs no-such-javac, which is not"),
            ("build = 'no-such-cc 2>&1 | sed s/not.found/x/; false'", "needs no-such-cc, which"),
            ("build = ''\ncommand = 'no-such-java Bot'", "'no-such-java' is no"),
            ("build = ''\ncommand = '/no/such/java Bot'", "there is no file /no/such/java"),
        ):
            entry = f"[[bot]]\nsource = 'in'\nsandbox = false\n{keys}\n"
            self.event.file.write_text(entry + bots("bob", "cy"))
            self.assertIn(cause, str(self.assertRaises(UserError, self.event.tournament)))

    def test_a_tool_on_the_builds_own_path_that_fails_is_not_missing(self):
        write_folder(self.event.folder, {"in/own-cc": "#!/bin/sh\necho 'own-cc: error'; exit 1"})
        keys = "build = 'PATH=$PATH:.; own-cc main.c'\nsandbox = false\n"
        self.event.file.write_text(f"[[bot]]\nsource = 'in'\n{keys}" + bots("bob", "cy"))
        self.assertIn(
            "forfeits its games: its build exited with status 1 ", self.event.tournament()
        )

    def test_a_build_that_only_says_that_the_disk_is_full_has_failed(self):
        write_folder(self.event.folder, {"in/a": ""})
        keys = "build = 'echo No space left on device; false'\nmax_size = 1\nsandbox = false\n"
        self.event.file.write_text(f"[[bot]]\nsource = 'in'\n{keys}" + bots("bob", "cy"))
        self.assertIn("in forfeits its games: its build exited", self.event.tournament())


class GameTests(SynchronousTestCase):
    def job(self, **facts):
        self.folder = write_folder(scratch_folder(self), {"ai": SCRIPT})
        ann = Entrant(name="ann", launch=Program(["./ai"]), folder=str(self.folder), **facts)
        return Job(entrants=[ann], rules=MatchRules(), seed=1, folder=str(self.folder))

    def refusal(self, job):
        return str(self.assertRaises(UserError, play_on_worker, __version__, job))

    def test_a_worker_with_another_version_of_a_program_plays_no_game(self):
        job = msgspec.json.encode(self.job(code={"ai": "another hash"}))
        self.assertIn(f"{self.folder}/ai differs or is missing", self.refusal(job))

    def test_a_worker_that_lacks_a_shared_folder_plays_no_game(self):
        require_sandbox()
        job = msgspec.json.encode(self.job(sandbox=Sandbox(("/no/such/jdk",))))
        self.assertIn("ann needs /no/such/jdk", self.refusal(job))

    def test_a_worker_of_the_last_release_plays_no_game(self):
        error = self.assertRaises(UserError, play_on_worker, "0.1.0", b"")
        self.assertIn(f"a worker has Zappy {__version__}", str(error))

    def test_a_sandbox_that_cannot_start_is_no_forfeit(self):
        require_sandbox()
        job = self.job(sandbox=Sandbox(), files="/no/such/build")
        job.entrants[0] = msgspec.structs.replace(job.entrants[0], folder="/no/such/build")
        with GameProcess(job) as game:
            error = self.assertRaises(UserError, game.result)
        self.assertIn("cannot run ann here: the sandbox could not start", str(error))


class FullDiskTests(SynchronousTestCase):
    """The disk is a small one in memory, in namespaces of the test's own."""

    def run_on_disk(self, kib, files, script):
        own = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
        folder = write_folder(scratch_folder(self), files | {"disk/x": ""})
        mount = f"mount -t tmpfs -o size={kib}k none disk"
        if not shutil.which("unshare") or subprocess.run([*own, mount], cwd=folder).returncode:
            raise SkipTest("this needs unshare and user namespaces")
        return subprocess.run(
            [*own, f"{mount}; exec 2>&1; {script}"],
            cwd=folder,
            env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            text=True,
            timeout=TIMEOUT,
        ).stdout

    def test_a_build_that_does_not_fit_is_tried_again_even_if_it_hides_the_cause(self):
        build = "head -c 3M /dev/zero >big 2>/dev/null || ! rm big"
        ladder = f"[[bot]]\nname = 'ann'\nsource = 'in'\nbuild = '{build}'\nsandbox = false"
        run = "zappy ladder l.toml --out disk/l --games 0; echo status $?"
        script = f"{run}; mount -o remount,size=9m disk; {run}"
        said = self.run_on_disk(2000, {"l.toml": ladder, "in/zappy_ai": SCRIPT}, script)
        self.assertRegex(
            said, r"(?s)too little room: No space.*status 84\nann has joined.*status 0"
        )

    def test_a_ladder_prunes_itself_when_no_byte_is_free(self):
        ladder = "[game]\nmax_units = 1\n" + bots("ann", "bob")
        files = {"l.toml": ladder, "less.toml": "max_replays = 0\n" + ladder}
        script = (
            "zappy ladder l.toml --out disk/l --games 1 --quiet; cat /dev/zero >disk/x 2>/dev/null;"
            "zappy ladder less.toml --out disk/l --games 0 --quiet; echo status $?; ls disk/l/games"
        )
        self.assertEqual(self.run_on_disk(2000, files, script), "status 0\n")


class PublishedTests(SynchronousTestCase):
    def test_no_path_and_no_secret_is_in_what_may_be_published(self):
        for command, site in (("tournament", "."), ("ladder", "site")):
            event = Event(self)
            event.file = write_folder(event.folder / "My Courses", {"a.py": "def ("}) / "c.toml"
            commit(event.folder / "repo?private_token=SECRET", {"zappy_ai": SCRIPT})
            url = f"file://{event.folder}/repo?private_token=SECRET#due"
            event.file.write_text(
                "[[bot]]\ncommand = './missing'\n[[bot]]\nstrategy = 'a.py'\n"
                f"[[bots]]\nsources = ['{url}']\nsandbox = false\n{bots('bob', 'cy')}"
            )
            self.assertIn("My Courses", getattr(event, command)())
            pages = [*(event.out / site).glob("*.*"), *(event.out / site).glob("bots/*")]
            text = "".join(p.read_text() for p in pages if p.suffix != ".sqlite")
            self.assertNotRegex(text, f"Courses|SECRET|{event.folder.name}")
            for fact in ("its program is missing", "syntax error in line 1", "lacks the branch"):
                self.assertIn(fact, text)
        problems = json.loads(event.read("site/ranking.json"))["problems"]
        self.assertEqual(list(problems), ["missing", "a", "repo"])
