/* The library that gives a bot the game's clock. It is preloaded into each of the bot's processes,
   where it stands in for the C library's functions that tell the time, wait, or draw chance.

   All of it rests on one operation. A thread writes a deadline into its slot of the page and makes
   the real call with no time-out. When game time has reached the deadline, the game sends it
   WAKE_SIGNAL, and it repeats the call with a time-out of zero. Every decision is the game's. */
#pragma once

/* These would rename or inline the very functions that are defined here. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "page.h"

/* Marks a function that replaces the C library's. All others are hidden from the bot. */
#define HOOK __attribute__((visibility("default")))

/* The function that the bot would have called without this library. */
#define REAL(name) \
    ({ \
        static __typeof__(&name) real; \
        real ? real : (real = dlsym(RTLD_NEXT, #name)); \
    })

/* Unlike the default, this kind of thread-local storage is safe in a signal handler. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#define WAKE_SIGNAL (SIGRTMAX - 4)
#define TICK_SIGNAL (SIGRTMAX - 5)

#define MICROSECOND ((ns)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NEVER INT64_MAX

/* For an argument that the C library declares to be never null, and yet accepts as null. */
#define IS_GIVEN(pointer) (*(const void *volatile *)&(const void *){pointer} != NULL)

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

static inline ns from_timespec(const struct timespec *time)
{
    const ns longest = NEVER / 2 / SECOND;
    return GREATER(-longest, SMALLER(time->tv_sec, longest)) * SECOND + time->tv_nsec;
}

static inline ns from_timeval(const struct timeval *time)
{
    return from_timespec(&(struct timespec){time->tv_sec, time->tv_usec * MICROSECOND});
}

static inline struct timespec to_timespec(ns time)
{
    return (struct timespec){time / SECOND, time % SECOND};
}

static inline struct timeval to_timeval(ns time)
{
    return (struct timeval){time / SECOND, time % SECOND / MICROSECOND};
}

/* process.c */

struct team {
    struct page *page;
    uint64_t seed;
    unsigned port;
};

const struct team *team(void);
struct slot *claim_slot(pid_t thread);
void report_obstacle(enum obstacle obstacle);
_Noreturn void give_up(enum obstacle obstacle);
void report_variation(enum variation variation);
const sigset_t *without_our_signals(const sigset_t *signals, sigset_t *copy);

static inline ns now(void)
{
    return team()->page->now;
}

/* waiting.c */

struct wait {
    enum wait_kind kind;
    ns deadline;
    bool is_over;
};

struct waiter {
    struct slot *slot;
    volatile struct wait wait;
    /* For the real call: a date that never comes, and zero once the wait is over. */
    struct timespec timeout;
    /* Set by our signal handlers, whose interruptions the bot must not see. */
    volatile bool was_interrupted_by_us;
    /* While this is set the wait is half written, and a handler must not begin another. */
    volatile bool is_changing;
};

extern PER_THREAD struct waiter waiter;

struct wait begin_wait(enum wait_kind kind, ns deadline);
void end_wait(struct wait outer);
void on_wake(int signal);
struct slot *own_slot(void);
void nap(enum wait_kind kind, ns deadline);
ns after(ns length);
ns deadline_at(const struct timespec *moment);

/* Make `call`, which blocks unless `waiter.wait.is_over`, and end it at the deadline. */
#define WAIT(kind, deadline, call) \
    ({ \
        struct wait outer = begin_wait(kind, deadline); \
        int errno_before = errno; \
        long outcome; \
        do { \
            errno = errno_before; \
            waiter.was_interrupted_by_us = false; \
            outcome = (call); \
        } while (outcome == -1 && errno == EINTR && waiter.was_interrupted_by_us); \
        end_wait(outer); \
        outcome; \
    })

/* A time-out for calls like ppoll, to which NULL means none. */
#define ZERO_IF_OVER (waiter.wait.is_over ? &(struct timespec){0, 0} : NULL)

/* connections.c */

int socket_option(int file, int level, int name);
unsigned own_port(int file);
bool leads_to_the_game(int file);
bool expects_nagle(int file);

/* sockets.c */

void note_read_timeout(void);

/* clocks.c */

#define UPTIME_AT_START (1000 * SECOND)

ns date_at_start(void);
bool has_read_the_clock(void);
void forget_alarm(void);

/* computing.c */

void begin_start_up(void);
bool is_starting_up(void);
void end_start_up(void);
void start_metering(void);
void stop_metering(void);
void pause_slice(void);
void resume_slice(void);
void note_input(void);
void use_up_reserve(void);
void pause_metering(void);
void forgive_computing(void);
void on_tick(int signal);

/* terminal.c */

void take_terminal(ns offer);
void note_output(int file, const char *data, size_t size);
void excuse_loading_of_debugger(const char *path);
bool is_debuggers_input(int file);
ssize_t read_debuggers_input(void *data, size_t size);
void start_debugger_if_asked(int file);

/* crashes.c */

void watch_for_crashes(void);
void hide_crash_handler(struct sigaction *old);

/* chance.c */

void seed_chance(uint64_t seed);
