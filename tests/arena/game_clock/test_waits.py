"""A bot on the game's clock sees what it would see in real time. A unit is 10 ms."""

from tests.arena.game_clock.bots import ClockedMatches

#: Ways to let 0.3 s pass.
PYTHON_WAITS = {
    "sleep": "time.sleep(0.3)",
    "select": "select.select([link], [], [], 0.3)",
    "event": "threading.Event().wait(0.3)",
    "asyncio": "import asyncio; asyncio.run(asyncio.sleep(0.3))",
    "child": "os.system('sleep 0.3')",
    "timeout": "link.settimeout(0.3)\ntry: link.recv(9)\nexcept TimeoutError: pass",
    "rcvtimeo": """
import struct
link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 300_000))
try: link.recv(9)
except BlockingIOError: pass""",
    "itimer": """
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
for _ in range(3): signal.pause()""",
    "teammate": """
door = socket.create_server(("127.0.0.1", 0))
other = socket.create_connection(door.getsockname())
select.select([other], [], [], 0.3)""",
    "masked": "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); time.sleep(0.3)",
}
TIMED = """
date, uptime = time.time(), time.monotonic()
{}
print(round(time.time() - date, 2), round(time.monotonic() - uptime, 2))
"""
#: Twelve waits of 50 ms.
C_WAITS = """
struct timespec length = {0, 50000000};
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
sem_t semaphore;
sigset_t none;
int word = 0;
sem_init(&semaphore, 0, 0), sigemptyset(&none), pthread_mutex_lock(&mutex);
usleep(50000), nanosleep(&length, 0), thrd_sleep(&length, 0);
clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, in(CLOCK_REALTIME, 50), 0);
poll(0, 0, 50), ppoll(0, 0, &length, 0), sigtimedwait(&none, 0, &length);
epoll_wait(epoll_create(1), (void *)reply, 1, 50);
pthread_cond_timedwait(&condition, &mutex, in(CLOCK_REALTIME, 50));
pthread_mutex_timedlock(&mutex, in(CLOCK_REALTIME, 50));
sem_clockwait(&semaphore, CLOCK_MONOTONIC, in(CLOCK_MONOTONIC, 50));
syscall(SYS_futex, &word, FUTEX_WAIT, 0, &length)
"""
SPINS_FOR_REPLIES = """
replies = []
threading.Thread(target=lambda: [replies.append(line) for line in lines], daemon=True).start()
for turn in range(40):
    think(0.3 * (turn == 30))
    link.sendall(b"Left\\n")
    while not replies: pass
    replies.pop()
link.sendall(b"Fork\\n" * 9), signal.pause()
"""


class WaitTests(ClockedMatches):
    def test_each_wait_takes_its_length_in_game_time_and_on_the_bots_own_clocks(self):
        bots = [self.python(name, TIMED.format(code)) for name, code in PYTHON_WAITS.items()]
        result = self.play(*bots, self.c("c", C_WAITS, "-O2", "-D_FORTIFY_SOURCE=2"))
        self.assertEqual(self.idle(result), dict.fromkeys(PYTHON_WAITS, 30) | {"c": 60})
        for name in PYTHON_WAITS:
            self.assertEqual(self.printed(result, name), "0.3 0.3\n", name)

    def test_address_sanitizer_runs_behind_the_library(self):
        bot = self.c("checked", "usleep(300000)", "-fsanitize=address")
        self.assertEqual(self.idle(self.play(bot)), {"checked": 30})

    def test_long_computing_costs_game_time_and_fires_no_time_out_of_a_rival(self):
        thinker = self.python("thinker", "think(0.5)")
        hasty = self.python("hasty", "link.settimeout(0.08)")
        idle = self.idle(result := self.play(thinker, hasty))
        self.assertApproximates(idle["thinker"], 50, 5)
        self.assertEqual((idle["hasty"], result["reproducible"]), (0, False))

    def test_a_thread_that_spins_is_still_given_the_time_to_think(self):
        idle = self.idle(self.play(self.python("spinner", SPINS_FOR_REPLIES), units=450))
        # 30 units of thought, and some 5 ms for the interpreter lock in each of 40 turns.
        self.assertApproximates(idle["spinner"], 60, 30)

    def test_replies_are_as_far_apart_as_in_real_time(self):
        code = """
link.sendall(b"Left\\n" * 3)
for _ in range(3):
    time.sleep(0.01), print(link.recv(99))
"""
        self.assertEqual(self.printed(self.play(self.python("a", code)), "a"), "b'ok\\n'\n" * 3)

    def test_a_message_just_before_a_reply_comes_in_the_same_read(self):
        talker = self.python("talker", "ask('Broadcast hi')")
        reader = "time.sleep({}), link.send(b'Left\\n'), print(b'ok' in link.recv(99))"
        near, far = (self.python(n, reader.format(s)) for n, s in (("near", 5e-4), ("far", 5e-3)))
        result = self.play(talker, near, far, units=20)
        self.assertEqual([self.printed(result, n) for n in ("near", "far")], ["True\n", "False\n"])

    def test_a_bot_that_never_reads_is_told_so_however_soon_its_game_is_over(self):
        deaf = self.python("deaf", "while link.send(b'Left\\n'): time.sleep(0.1)")
        (team,) = self.play(deaf, units=2000)["teams"]
        self.assertEqual([mistake["kind"] for mistake in team["mistakes"]], ["unread_replies"])

    def test_a_sleeper_finds_all_that_came_meanwhile_in_one_read(self):
        talker = self.python("talker", "while ask('Broadcast hi'): pass")
        sleeper = self.python("sleeper", "time.sleep(2.11); print(link.recv(9999).count(b'hi'))")
        self.assertEqual(self.printed(self.play(talker, sleeper, units=220), "sleeper"), "30\n")

    def test_half_a_line_after_a_quick_reply_waits_for_its_acknowledgement_unless_nagle_is_off(
        self,
    ):
        halves = "ask('Inventory'), link.send(b'Le'), ask('ft')"
        off = "link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)\n"
        copy = self.python("copy", f"link = link.dup()\n{halves}")
        result = self.play(self.python("on", halves), self.python("off", off + halves), copy)
        self.assertEqual(self.idle(result), {"on": 4, "off": 0, "copy": 4})

    def test_asking_without_end_lets_time_pass(self):
        asker = self.python("asker", "while ask('Connect_nbr'): pass")
        poller = self.python(
            "poller",
            """
link.setblocking(False)
while link.send(b"Left\\n"):
    while not lines.readline(): pass
""",
        )
        self.assertEqual(self.idle(self.play(asker, poller, units=30)), {"asker": 30, "poller": 0})

    def test_a_poller_that_counts_its_tries_is_not_held_up(self):
        code = """
link.setblocking(False)
while link.send(b"Left\\n"):
    while not lines.readline(): pass
    for _ in range(100): lines.readline()
"""
        self.assertLess(self.idle(self.play(self.python("counter", code)))["counter"], 5)

    def test_our_signals_do_not_end_a_pause(self):
        code = "think(0.2), signal.pause(), print('woken')"
        self.assertEqual(self.printed(self.play(self.python("a", code)), "a"), "")

    def test_a_team_that_has_joined_waits_outside_of_time_for_a_late_one(self):
        hasty = self.python("hasty", "link.settimeout(0.08)")
        late = self.python("late", "")
        script = self.folder / "late_.py"
        script.write_text("import time; time.sleep(10)" + script.read_text())
        self.assertEqual(self.idle(self.play(hasty, late)), {"hasty": 0, "late": 0})

    def test_a_bot_that_moves_the_time_in_its_page_moves_nobody_elses(self):
        code = """
import ctypes
for line in open("/proc/self/maps"):
    if line.split()[1] == "rw-s":
        ctypes.c_int64.from_address(int(line.partition("-")[0], 16)).value = 10**15
        print("moved")
"""
        rival = self.python("rival", TIMED.format("time.sleep(0.3)"))
        result = self.play(self.python("vandal", code), rival)
        self.assertEqual(self.printed(result, "vandal"), "moved\n")
        self.assertEqual(self.printed(result, "rival"), "0.3 0.3\n")
        self.assertEqual((self.idle(result), result["units"]), ({"vandal": 0, "rival": 30}, 100))
