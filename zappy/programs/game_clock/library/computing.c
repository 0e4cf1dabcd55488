/* Turns long computing into waiting, so that it costs game time and the team still comes to rest.

   A timer on each thread's processor time ticks. Brief computing is free: it draws on a reserve,
   which fills up again as game time passes. A thread that has used its reserve up is *charged*:
   after each slice of processor time it waits until the game wakes it and names its next slice. */
#include "library.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#define TICK (4 * MILLISECOND)
#define RESERVE (100 * MILLISECOND)
#define FREE_START_UP SECOND
/* The reserve gets back one part in so many of the time that passes, and this for each wake-up. */
#define FREE_SHARE 40
#define FREE_PER_WAKE_UP (250 * MICROSECOND)

/* A thread that uses one part in so many of what is free might be charged on a slower computer. */
#define NEARLY 3

static _Atomic ns start_up_instant = -1;

static PER_THREAD struct {
    /* A timer on processor time is only as exact as the kernel's tick, so slices have their own. */
    int tick_timer, slice_timer;
    /* When the account was last settled: game time, processor time, and wake-ups until then. */
    ns settled_at, processor_time;
    long wake_ups;
    long inputs_since, pages_touched;
    ns drawn_from_reserve, used_this_instant;
    bool is_main_thread;
    /* 0 unless the thread is charged. */
    ns slice;
    bool is_slice_timed;
    long wake_ups_at_timing;
} meter;

static ns processor_time(void)
{
    struct timespec time;
    REAL(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &time);
    return from_timespec(&time);
}

static struct rusage usage(void)
{
    struct rusage usage;
    REAL(getrusage)(RUSAGE_THREAD, &usage);
    return usage;
}

static long wake_ups(void)
{
    return usage().ru_nvcsw;
}

static int make_timer(clockid_t clock)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    int timer = -1;
    if (REAL(syscall)(SYS_timer_create, clock, &event, &timer) != 0)
        report_obstacle(TOO_MANY_THREADS);
    return timer;
}

static void set_timer(int timer, ns first, ns interval)
{
    struct itimerspec setting = {to_timespec(interval), to_timespec(first)};
    REAL(syscall)(SYS_timer_settime, timer, 0, &setting, NULL);
}

static void settle_account(void)
{
    meter.settled_at = now();
    meter.processor_time = processor_time();
    meter.wake_ups = wake_ups();
    meter.inputs_since = 0;
}

/* Loading a program is free until it connects or waits, since how long that takes always varies. */
void begin_start_up(void)
{
    start_up_instant = now();
}

bool is_starting_up(void)
{
    return now() == start_up_instant;
}

void end_start_up(void)
{
    if (is_starting_up()) {
        meter.used_this_instant = meter.drawn_from_reserve = 0;
        settle_account();
    }
    start_up_instant = -1;
}

void start_metering(void)
{
    meter = (__typeof__(meter)){0};
    meter.is_main_thread = gettid() == REAL(getpid)();
    settle_account();
    meter.slice_timer = make_timer(CLOCK_MONOTONIC);
    meter.tick_timer = make_timer(CLOCK_THREAD_CPUTIME_ID);
    set_timer(meter.tick_timer, TICK, TICK);
}

void stop_metering(void)
{
    meter.slice = 0;
    REAL(syscall)(SYS_timer_delete, meter.tick_timer);
    REAL(syscall)(SYS_timer_delete, meter.slice_timer);
}

void pause_slice(void)
{
    if (meter.is_slice_timed)
        set_timer(meter.slice_timer, 0, 0);
    meter.is_slice_timed = false;
}

void resume_slice(void)
{
    if (!meter.slice || meter.is_slice_timed)
        return;
    ns left = meter.slice - (processor_time() - meter.processor_time);
    meter.is_slice_timed = true;
    meter.wake_ups_at_timing = wake_ups();
    set_timer(meter.slice_timer, GREATER(left, 20 * MICROSECOND), 0);
}

/* One thread may serve many players in one wake-up. */
void note_input(void)
{
    meter.inputs_since++;
    /* It may have blocked, so what is left of its slice is timed afresh. */
    pause_slice();
    resume_slice();
}

void use_up_reserve(void)
{
    meter.drawn_from_reserve = RESERVE;
}

/* It lasts until `forgive_computing`. */
void pause_metering(void)
{
    set_timer(meter.tick_timer, 0, 0);
    pause_slice();
}

/* What a debugger has computed is not the bot's work, and must not cost it game time. */
void forgive_computing(void)
{
    meter.drawn_from_reserve = meter.used_this_instant = 0;
    settle_account();
    set_timer(meter.tick_timer, TICK, TICK);
}

/* Return whether the thread is still loading its program. Any but the main one may be spinning
   instead, so it must show that it keeps taking new memory. */
static bool is_loading(void)
{
    if (!is_starting_up() || meter.used_this_instant > FREE_START_UP)
        return false;
    long before = meter.pages_touched;
    meter.pages_touched = usage().ru_minflt;
    if (meter.pages_touched == before && !meter.is_main_thread)
        return false;
    meter.drawn_from_reserve = 0;
    if (meter.used_this_instant > FREE_START_UP / NEARLY)
        report_variation(IS_NEARLY_CHARGED);
    return true;
}

/* Return how much of the processor time that the thread has just used it is charged for. */
static ns charge(ns used)
{
    ns passed = now() - meter.settled_at;
    long occasions = wake_ups() - meter.wake_ups + meter.inputs_since;
    ns refill = SMALLER(passed, passed / FREE_SHARE + occasions * FREE_PER_WAKE_UP);
    meter.used_this_instant = used + (passed ? 0 : meter.used_this_instant);
    if (is_loading())
        return 0;
    /* The game gives a spinning thread slices under a tick, so using little proves nothing. */
    if (meter.slice && meter.slice < TICK)
        return used;
    ns drawn = meter.drawn_from_reserve + used - refill;
    meter.drawn_from_reserve = GREATER(0, SMALLER(drawn, RESERVE));
    if (drawn > RESERVE / NEARLY)
        report_variation(IS_NEARLY_CHARGED);
    if (meter.slice)
        return drawn > 0 ? used : 0;
    return drawn >= RESERVE ? meter.used_this_instant : 0;
}

static void wait_for_next_slice(ns amount)
{
    own_slot()->amount = amount;
    meter.slice = 0;
    nap(COMPUTING, now());
    meter.slice = waiter.slot->amount;
    meter.used_this_instant = 0;
}

void on_tick(int signal)
{
    (void)signal;
    int errno_of_bot = errno;
    ns used = processor_time() - meter.processor_time;
    /* The slice's timer runs on in a call that has no hook. The thread may be blocked there now. */
    bool was_timed = meter.is_slice_timed;
    bool has_blocked = was_timed && wake_ups() != meter.wake_ups_at_timing;
    pause_slice();
    if (!waiter.is_changing && !has_blocked && used >= meter.slice * 3 / 4) {
        ns amount = charge(used);
        if (amount)
            wait_for_next_slice(amount);
        else
            meter.slice = 0;
        settle_account();
        resume_slice();
    } else if (was_timed && !has_blocked) {
        resume_slice();
    }
    waiter.was_interrupted_by_us = true;
    errno = errno_of_bot;
}
