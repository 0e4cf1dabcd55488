import os
from itertools import count

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.programs.handins import write_folder, write_tar, write_zip
from zappy.programs.blame import Unusable
from zappy.programs.handin import archives
from zappy.programs.handin.archives import copy_folder, unpack

MIB = 2**20


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


class ArchiveTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)
        self.numbers = count()

    def unpacked(self, archive):
        unpack(archive, target := self.folder / f"out{next(self.numbers)}", MIB)
        return target

    def refusal(self, archive):
        return str(self.assertRaises(Unusable, self.unpacked, archive))

    def both_kinds(self, files):
        return write_zip(self.folder / "a.zip", files), write_tar(self.folder / "a.tgz", files)

    def test_a_zip_files_names_arrive_as_their_author_saw_them(self):
        # Only Python's has the flag for UTF-8. Then come those of Linux, macOS and Windows.
        archives = [write_zip(self.folder / "python.zip", {"é.py": ""})]
        for stored in ("é".encode(), "e\u0301".encode(), "é".encode("cp850")):
            plain = b"X" * len(stored)
            path = write_zip(self.folder / f"{len(stored)}.zip", {f"{plain.decode()}.py": ""})
            path.write_bytes(path.read_bytes().replace(plain + b".py", stored + b".py"))
            archives.append(path)
        self.assertEqual([files_in(self.unpacked(each)) for each in archives], [["é.py"]] * 4)

    def test_litter_is_dropped_and_programs_may_run_again(self):
        files = {"ai": "#!/bin/sh\n", "src/main.c": "", "__MACOSX/._ai": "", "src/._main.c": ""}
        for archive in self.both_kinds(files | {".git/config": "", ".DS_Store": ""}):
            target = self.unpacked(archive)
            self.assertEqual(files_in(target), ["ai", "src/main.c"])
            self.assertTrue(os.access(target / "ai", os.X_OK))
            self.assertFalse(os.access(target / "src/main.c", os.X_OK))

    def test_backslashes_in_a_zip_file_separate_folders(self):
        archive = write_zip(self.folder / "a.zip", {"src\\": "", "src\\main.py": ""})
        self.assertEqual(files_in(self.unpacked(archive)), ["src/main.py"])

    def test_no_name_leads_out_of_the_folder(self):
        for name in ("../escaped", "a/../../escaped", f"{self.folder}/escaped"):
            for archive in self.both_kinds({name: "x"}):
                self.assertIn("would land outside its folder", self.refusal(archive))
        self.assertFalse((self.folder / "escaped").exists())

    def test_nothing_is_written_through_a_link(self):
        archive = write_tar(self.folder / "a.tgz", {"door/escaped": "x"}, {"door": self.folder})
        self.assertIn("'door' cannot be unpacked", self.refusal(archive))
        self.assertFalse((self.folder / "escaped").exists())

    def test_a_link_may_lead_only_to_the_hand_ins_files_or_the_systems_programs(self):
        links = {"ai": "src/main.py", "python": "/usr/bin/env"}
        target = self.unpacked(write_tar(self.folder / "a.tgz", {"src/main.py": "x"}, links))
        self.assertEqual((target / "ai").read_text(), "x")
        for end in ("../marks", self.folder / "marks"):
            archive = write_tar(self.folder / "a.tgz", {}, {"peek": end})
            self.assertEqual(self.refusal(archive), "the link 'peek' leads out of its folder")

    def test_the_limit_is_on_the_unpacked_size_of_all_files(self):
        half = "0" * (MIB // 2)
        for archive in self.both_kinds({"a": half, "b": half}):
            self.assertEqual(files_in(self.unpacked(archive)), ["a", "b"])
        for archive in self.both_kinds({"a": half, "b": half, "c": "0"}):
            self.assertEqual(self.refusal(archive), "it unpacks to more than 1 MiB (max_size)")

    def test_files_and_depth_are_limited(self):
        self.patch(archives, "MOST_FILES", 2)
        for files, cause in (
            (dict.fromkeys("abc", ""), "more than 2 files"),
            ({"a/" * 64 + "b": ""}, "nested more than 64 deep"),
        ):
            self.assertIn(cause, self.refusal(write_zip(self.folder / "a.zip", files)))

    def test_an_archive_that_is_cut_short_is_called_damaged(self):
        for archive in self.both_kinds({"a": "".join(map(str, range(20_000)))}):
            archive.write_bytes(archive.read_bytes()[:-2000])
            self.assertIn("the archive is damaged", self.refusal(archive))

    def test_another_kind_of_file_is_not_called_damaged(self):
        write_folder(self.folder, {"a.rar": "Rar!"})
        self.assertIn("it is no folder, zip file", self.refusal(self.folder / "a.rar"))

    def test_a_folder_is_copied_without_the_results_in_it_and_with_its_times(self):
        source = write_folder(self.folder / "in", {"main.c": "", "results/games": ""})
        os.utime(source / "main.c", (1000, 1000))
        copy_folder(source, target := self.folder / "out", MIB, [source / "results"])
        self.assertEqual(files_in(target), ["main.c"])
        self.assertEqual((target / "main.c").stat().st_mtime, 1000)
