/* The memory that one team's processes share with the game. page.py is its other description.

   The game writes `now` and never reads it back, so whatever a team writes here misleads only that
   team. Times are nanoseconds on the team's clock, which starts at 0. */
#pragma once

#include <stdint.h>

/* The number changes with the layout, so that a library built for another one finds no page. */
#define PAGE_VARIABLE "ZAPPY_CLOCK_1"
#define MOST_SLOTS 4096

typedef int64_t ns;

/* Why a thread waits for the game. */
enum wait_kind {
    NOT_WAITING,
    TIMER,     /* it asked for a sleep or a time-out */
    TURN,      /* it goes on once the whole team is at rest, so that things happen in one order */
    POLLING,   /* it keeps finding a socket empty; `amount` is the deadline for an idle player */
    COMPUTING, /* it has used `amount` of processor time, which the game must catch up with */
    ALARM,     /* no thread waits: the process gets SIGALRM, and again after each `amount` */
    WAKING,    /* it has had the signal, and its call has not yet returned */
    LOOKING_UP, /* it waits for a host's name, which is not to be taken for rest */
    DEBUGGING  /* it waits for a line to its debugger; `amount` counts the prompts */
};

/* A new process takes its first TURN with this `amount`. The game may put an offer in its place: a
   terminal's number, shifted, with bit 1 if standard output is to go there and 2 for errors. */
#define WANTS_A_TERMINAL (-1)
#define TERMINAL_SHIFT 2

/* Why the team cannot live on the game's clock. */
enum obstacle { NO_OBSTACLE, KERNEL_TIMER, OUTSIDE_CONNECTION, TOO_MANY_THREADS, GO_RUNTIME };

/* Ways in which the team may behave differently in another game from the same seed. */
enum variation {
    RUNS_SIDE_BY_SIDE = 1 << 0,
    KNOWS_ITS_PID = 1 << 1,
    READS_PROCESSOR_TIME = 1 << 2,
    READS_SYSTEM_CHANCE = 1 << 3,
    WRITES_FILES = 1 << 4,
    HAS_RANDOM_ADDRESSES = 1 << 5,
    KNOWS_ITS_PORT = 1 << 6,
    IS_NEARLY_CHARGED = 1 << 7,
};

struct slot {
    _Atomic int32_t thread; /* 0 if the slot is free; the game frees it when the thread has ended */
    _Atomic int32_t kind;
    _Atomic ns deadline;
    _Atomic ns amount; /* as it wakes a COMPUTING thread, the game puts its next slice here */
    _Atomic int64_t signals; /* how many it has had, which shows that they reach it */
};

struct page {
    _Atomic ns now;
    _Atomic int32_t slots_used;
    _Atomic int32_t obstacle;
    _Atomic int32_t variations;
    /* These three are for the team's processes alone. */
    _Atomic int32_t births;
    _Atomic ns last_birth;
    _Atomic int32_t has_read_timeouts;
    /* From the game: Python's debugger is to start at the next read from this local port. */
    _Atomic int32_t port_to_debug;
    struct slot slots[MOST_SLOTS];
    /* A bit for each port on which the team can be reached; bit 0 is for UNIX sockets. */
    _Atomic uint8_t own_ports[65536 / 8];
};
