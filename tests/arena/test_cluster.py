"""Hand-ins on a Dask cluster, and what is said when the cluster is not there."""

import socket
import sys
from pathlib import Path
from unittest import mock

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder, slow
from tests.processes import Program, starting_with
from tests.programs.handins import SCRIPT, write_zip
from zappy.arena.match import cluster
from zappy.base.errors import UserError

QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
CUP = """
[game]
max_units = 20
start_ms = 60_000
[[bots]]
sources = "*.zip"
build = "mv source zappy_ai"
teammates = "own"
sandbox = false
[[stage]]
games = 1
"""
# Dask would try to reconnect for as long as it was given to connect.
NO_RECONNECTING = """
import sys
if "tournament" in sys.argv:
    from distributed import Client
    connect = Client.__init__
    def connect_once(client, *arguments, **options):
        connect(client, *arguments, **options)
        client._timeout = 0
    Client.__init__ = connect_once
"""


class ClusterTests(SynchronousTestCase):
    @slow
    def test_a_run_waits_for_a_worker_outlives_its_scheduler_and_sends_its_builds(self):
        folder = scratch_folder(self)
        (folder / "cup.toml").write_text(CUP)
        for name in ("ann", "bob"):
            write_zip(folder / f"{name}.zip", {"source": SCRIPT.replace("while", "pwd; while")})

        scheduler = Program(self, "dask", "scheduler", "--port", 0, *QUIET)
        address = scheduler.expect(r"Scheduler at: +(\S+)")[1]

        def start(out, **options):
            flags = ("--scheduler", address, "--out", out)
            run = Program(self, "zappy", "tournament", "cup.toml", *flags, cwd=folder, **options)
            run.expect(f"no worker.*dask worker {address}")
            return run

        run = start("out")
        worker = Program(self, "dask", "worker", address, "--no-nanny", "--nthreads", 1, *QUIET)
        self.assertEqual(run.finish(), 0, run.output)
        ran_in = Path((folder / "out/games/1-1-1/ann.log").read_text().strip())
        self.assertEqual((ran_in.name, ran_in.is_relative_to(folder)), ("bot0", False))

        worker.process.kill()
        scheduler.expect("Lost all workers")
        run = start("again", env=starting_with(self, NO_RECONNECTING))
        scheduler.process.kill()
        self.assertEqual(run.finish(), 84)
        self.assertIn(f"the scheduler {address} has gone", run.output)
        self.assertNotIn("Traceback", run.output)

    def test_a_scheduler_that_cannot_be_reached_is_named(self):
        self.patch(cluster, "_SCHEDULER_SECONDS", 0.001)
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "tcp://127.0.0.1:port"):
                error = self.assertRaises(UserError, cluster.ClusterRunner, address, print)
                self.assertIn(f"cannot reach the scheduler {address}", str(error))

    def test_without_dask_the_way_to_install_it_is_named(self):
        with mock.patch.dict(sys.modules, distributed=None):
            error = self.assertRaises(UserError, cluster.ClusterRunner, "tcp://127.0.0.1:1", print)
        self.assertIn("pip install '.[cluster]'", str(error))
