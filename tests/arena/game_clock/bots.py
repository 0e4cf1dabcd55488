"""The base of tests that play bots of a few lines on the game's clock."""

import shutil
import subprocess
import sys

from twisted.trial.unittest import SkipTest

from tests.arena.matches import Matches
from zappy.programs.game_clock.preload import why_unavailable

#: Joins its team. `ask` sends a command and returns the next line.
JOIN = """
import os, random, select, signal, socket, sys, threading, time
link = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
lines = link.makefile("rb")
def ask(text):
    link.sendall(text.encode() + b"\\n")
    return lines.readline().decode().strip()
def think(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
lines.readline(), ask(sys.argv[4]), lines.readline()
"""
LIVE = "\nwhile ask('Left'): pass\n"
#: The same in C. `BODY` stands for what it does once it has joined.
C_BOT = r"""
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>
int server;
char reply[999];
int ask(const char *text) { dprintf(server, "%s\n", text); return read(server, reply, 999) > 0; }
struct timespec *in(clockid_t clock, long ms) {
    static struct timespec t;
    clock_gettime(clock, &t);
    t.tv_nsec += ms * 1000000, t.tv_sec += t.tv_nsec / 1000000000, t.tv_nsec %= 1000000000;
    return &t;
}
int main(int count, char **words) {
    struct sockaddr_in to = {AF_INET, htons(atoi(words[2])), {htonl(INADDR_LOOPBACK)}};
    server = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(server, (void *)&to, sizeof to) || read(server, reply, 999) < 0) return 84;
    ask(words[4]);
    BODY;
    while (ask("Left")) continue;
}
"""


class ClockedMatches(Matches):
    skip = why_unavailable()

    def python(self, name, code):
        """Return the command of a bot that joins, runs the code, and then turns for ever."""
        (self.folder / f"{name}_.py").write_text(JOIN + code + LIVE)
        (self.folder / f"{name}.toml").write_text(f"command = '{sys.executable} -S {name}_.py'")
        return f"{name}.toml"

    def c(self, name, body, *flags):
        if shutil.which("cc") is None:
            raise SkipTest("this needs cc")
        (self.folder / f"{name}.c").write_text(C_BOT.replace("BODY", body))
        command = ["cc", "-w", "-pthread", "-o", name, f"{name}.c", *flags]
        built = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if built.returncode and flags:
            raise SkipTest(f"cc cannot build with {flags}: {built.stderr}")
        self.assertEqual(built.stderr, "")
        return f"./{name}"

    def play(self, *bots, units=100, seed=1):
        return self.match(*bots, "-c", 1, "--max-units", units, seed=seed)

    def idle(self, result):
        """Return each bot's idle units, having checked that all lived on the game's clock."""
        self.assertIsNone(result["real_time_because"])
        troubles = [team["last_output"] for team in result["teams"] if team["trouble"]]
        self.assertEqual(troubles, [])
        return {team["name"]: team["idle_units"] for team in result["teams"]}

    def printed(self, result, name):
        return (self.folder / result["folder"] / f"{name}.log").read_text()
