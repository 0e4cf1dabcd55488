import hashlib
import os
import random
import shutil
import socket
from itertools import count
from unittest import mock

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.programs.handins import commit, git, write_folder, write_zip
from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.handin.sources import Source, fetch


class SourceTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)
        self.repository = self.folder / "repository"
        self.url = self.repository.as_uri()
        self.numbers = count()

    def fetch(self, place, ref=None):
        self.target = self.folder / f"out{next(self.numbers)}"
        return fetch(Source(str(place), ref), self.target, 2**20, self.folder / "results")

    def refusal(self, *source):
        return str(self.assertRaises(Unusable, self.fetch, *source))

    def test_a_link_that_is_left_out_does_not_take_its_target_along(self):
        (top := self.folder / "top").mkdir()
        (top / "main.py").touch()
        (top / "zappy_ai").symlink_to("main.py")
        fetch(Source(str(top)), copy := self.folder / "copy", 1000, top / "zappy_ai")
        self.assertEqual([each.name for each in copy.iterdir()], ["main.py"])

    def test_an_archives_version_is_what_sha256sum_prints(self):
        archive = write_zip(self.folder / "a.zip", {"a": "x"})
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        self.assertEqual(self.fetch(archive), f"sha256:{digest}")

    def test_a_folders_version_follows_its_files_names_and_contents_alone(self):
        contents = ({"a": "x"}, {"a": "x", ".DS_Store": ""}, {"a": "y"}, {"b": "x"})
        first, littered, *others = (
            self.fetch(write_folder(self.folder / f"in{number}", files))
            for number, files in enumerate(contents)
        )
        self.assertEqual((littered, len({first, *others})), (first, 3))

    def test_one_file_becomes_the_program_or_the_kit_bot(self):
        write_folder(self.folder, {"ann.py": "#!/usr/bin/python3\n", "bob.py": "play = 1"})
        for name, expected in (("ann.py", "zappy_ai"), ("bob.py", "bot.py")):
            self.fetch(self.folder / name)
            self.assertEqual([path.name for path in self.target.iterdir()], [expected])

    def test_a_ref_is_a_branch_a_tag_or_a_commit(self):
        old = commit(self.repository, {"a": "old"})
        git(self.repository, "tag", "--annotate", "--message=due", "deadline")
        new = commit(self.repository, {"a": "new", ".gitattributes": "a export-ignore"})
        for ref in (None, "main", "deadline", old, old[:7]):
            expected = (f"git:{new}", "new") if ref in (None, "main") else (f"git:{old}", "old")
            self.assertEqual((self.fetch(self.url, ref), (self.target / "a").read_text()), expected)

    def test_what_is_not_there_is_the_hand_ins_fault(self):
        git(self.folder, "init", "--quiet", self.repository)
        self.assertEqual(
            self.refusal(self.url), "the repository is empty, or its HEAD names no branch"
        )
        commit(self.repository, {"a": ""})
        git(self.repository, "branch", "old/due")
        for ref in ("due", "abcdef0"):
            self.assertEqual(self.refusal(self.url, ref), f"the repository has no {ref!r}")
        self.assertEqual(self.refusal(self.folder / "a.zip"), "there is no file or folder a.zip")
        shutil.rmtree(self.repository / ".git/refs")
        self.assertIn("or a damaged one", self.refusal(self.repository, "main"))

    def test_a_repository_that_does_not_answer_is_not_and_its_secrets_are_not_repeated(self):
        self.enterContext(mock.patch.dict(os.environ, no_proxy="*"))
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            place = f"127.0.0.1:{deaf.getsockname()[1]}/a.git"
            for url in (f"http://{place}?private_token=SECRET", f"http://me:SECRET@{place}"):
                error = self.assertRaises(UserError, self.fetch, url)
                self.assertNotIsInstance(error, Unusable)
                self.assertIn("unable to access", str(error))
                self.assertNotIn("SECRET", str(error))

    def test_a_commits_files_arrive_as_committed_whatever_the_teachers_settings(self):
        text = "#!/bin/sh\n# $Id$\n"
        commit(self.repository, {"a": text, "b": text, ".gitattributes": "b text ident"})
        write_folder(self.folder, {"attributes": "* eol=crlf working-tree-encoding=UTF-16"})
        settings = f"[core]\nautocrlf=true\neol=crlf\nattributesFile={self.folder}/attributes"
        config = write_folder(self.folder, {"config": settings}) / "config"
        with mock.patch.dict(os.environ, GIT_CONFIG_GLOBAL=str(config)):
            self.fetch(self.url)
        self.assertEqual({(self.target / name).read_bytes() for name in "ab"}, {text.encode()})

    def test_a_ref_is_never_an_option_of_git(self):
        commit(self.repository, {"a": ""})
        self.refusal(self.url, f"--upload-pack=touch {self.folder}/ran")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_large_repository_is_refused(self):
        commit(self.repository, {"model": random.Random(1).randbytes(3 * 2**20).hex()})
        self.assertEqual(self.refusal(self.url), "it is larger than 1 MiB (max_size)")

    def test_a_name_holds_no_ending_and_no_password(self):
        for place, names in (
            ("/class/ann.tar.gz", ["class", "ann"]),
            ("git@example.org:ann/zappy.git", ["ann", "zappy"]),
            ("https://ann:secret@example.org/zappy/", ["example.org", "zappy"]),
            ("ssh://ann@example.org/zappy", ["ann@example.org", "zappy"]),
            ("https://ann:se@cr/et@example.org/zappy", ["example.org", "zappy"]),
            ("https://example.org/ann/zappy.git?private_token=a/b@c", ["ann", "zappy"]),
        ):
            self.assertEqual(Source(place).names, names)
