/* Waits that end in game time: the operation itself, and sleeps, polls and locks on top. */
#include "library.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <threads.h>

/* A timer ends at the next multiple of this: a little late, as real ones do. Many timers then end
   together, which bounds the number of instants at which the game must stop. */
#define TIMER_GRID (250 * MICROSECOND)
#define LONGEST_MAKING_WAY (10 * MICROSECOND)
/* The year 2106 as a date, and as far off as an uptime or a length. */
#define FAR_SECONDS ((time_t)1 << 32)

PER_THREAD struct waiter waiter;

struct slot *own_slot(void)
{
    if (!waiter.slot)
        waiter.slot = claim_slot(gettid());
    return waiter.slot;
}

static void set_wait(struct wait wait)
{
    waiter.is_changing = true;
    waiter.wait = wait;
    waiter.timeout = (struct timespec){wait.is_over ? 0 : FAR_SECONDS, 0};
    bool needs_the_game = wait.kind != NOT_WAITING && !wait.is_over && wait.deadline != NEVER;
    if (needs_the_game)
        own_slot();
    if (waiter.slot) {
        waiter.slot->deadline = wait.deadline;
        waiter.slot->kind = needs_the_game ? wait.kind : NOT_WAITING;
    }
    waiter.is_changing = false;
}

/* Return the wait that this one interrupts, as when a signal handler sleeps. */
struct wait begin_wait(enum wait_kind kind, ns deadline)
{
    struct wait outer = waiter.wait;
    bool is_over = kind == TIMER && deadline <= now();
    if (kind == TIMER && deadline != NEVER)
        deadline += TIMER_GRID - deadline % TIMER_GRID;
    if (!is_over)
        pause_slice();
    set_wait((struct wait){kind, deadline, is_over});
    return outer;
}

void end_wait(struct wait outer)
{
    int errno_of_call = errno;
    set_wait(outer);
    resume_slice();
    errno = errno_of_call;
}

/* The C library's waits for locks go on after a signal, but read their time-out again. */
void on_wake(int signal)
{
    (void)signal;
    waiter.was_interrupted_by_us = true;
    if (waiter.slot)
        waiter.slot->signals++;
    /* If the game could not wait for rest, the signal may have been meant for an earlier wait. */
    bool is_early = waiter.wait.kind == TIMER && waiter.wait.deadline > now();
    if (waiter.wait.kind == NOT_WAITING || is_early)
        return;
    waiter.wait.is_over = true;
    waiter.timeout = (struct timespec){0, 0};
    if (waiter.slot)
        waiter.slot->kind = WAKING;
}

/* Wait for the game, whatever signals the bot gets meanwhile. */
void nap(enum wait_kind kind, ns deadline)
{
    int errno_of_bot = errno;
    struct wait outer = begin_wait(kind, deadline);
    /* Through syscall(), so that the thread cannot be cancelled where it would not expect it. */
    while (!waiter.wait.is_over)
        REAL(syscall)(SYS_ppoll, NULL, 0, &waiter.timeout, NULL, 0);
    end_wait(outer);
    errno = errno_of_bot;
}

ns after(ns length)
{
    return now() + length;
}

/* A condition variable does not say which clock it is on, but no uptime looks like a date. */
ns deadline_at(const struct timespec *moment)
{
    ns time = from_timespec(moment);
    return time - (time > date_at_start() / 2 ? date_at_start() : UPTIME_AT_START);
}

static ns after_timespec(const struct timespec *length)
{
    return length ? after(from_timespec(length)) : NEVER;
}

static ns after_milliseconds(int length)
{
    return length < 0 ? NEVER : after(length * MILLISECOND);
}

/* Sleeps */

HOOK int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                         struct timespec *left)
{
    (void)clock;
    if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= SECOND)
        return EINVAL;
    ns deadline = flags & TIMER_ABSTIME ? deadline_at(time) : after_timespec(time);
    /* Java makes way for its other threads like this, or not, as a race goes. That must not move
       the clock. Only when a thread sleeps on does even a sleep of no length let time pass. */
    static PER_THREAD ns last_woken_at;
    bool makes_way = deadline <= after(LONGEST_MAKING_WAY) && now() != last_woken_at;
    deadline = makes_way ? now() : GREATER(deadline, after(1));
    enum wait_kind kind = makes_way ? TURN : TIMER;
    int outcome = WAIT(kind, deadline, REAL(ppoll)(NULL, 0, ZERO_IF_OVER, NULL));
    last_woken_at = now();
    if (outcome == 0)
        return 0;
    if (left && !(flags & TIMER_ABSTIME))
        *left = to_timespec(GREATER(0, deadline - now()));
    return EINTR;
}

HOOK int nanosleep(const struct timespec *length, struct timespec *left)
{
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

HOOK int thrd_sleep(const struct timespec *length, struct timespec *left)
{
    return nanosleep(length, left);
}

HOOK int usleep(useconds_t microseconds)
{
    struct timespec length = to_timespec(microseconds * MICROSECOND);
    return nanosleep(&length, NULL);
}

HOOK unsigned sleep(unsigned seconds)
{
    struct timespec length = {seconds, 0};
    return nanosleep(&length, &length) ? length.tv_sec : 0;
}

HOOK int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *length)
{
    sigset_t copy;
    signals = without_our_signals(signals, &copy);
    return WAIT(TIMER, after_timespec(length), REAL(sigtimedwait)(signals, info, ZERO_IF_OVER));
}

/* These have no time-out, but any signal would end them, and ours must not. */

HOOK int sigwaitinfo(const sigset_t *signals, siginfo_t *info)
{
    return sigtimedwait(signals, info, NULL);
}

HOOK int pause(void)
{
    return WAIT(TIMER, NEVER, REAL(pause)());
}

HOOK int sigsuspend(const sigset_t *mask)
{
    sigset_t copy;
    return WAIT(TIMER, NEVER, REAL(sigsuspend)(without_our_signals(mask, &copy)));
}

/* Polls */

HOOK int ppoll(struct pollfd *files, nfds_t count, const struct timespec *length,
               const sigset_t *mask)
{
    sigset_t copy;
    mask = without_our_signals(mask, &copy);
    return WAIT(TIMER, after_timespec(length), REAL(ppoll)(files, count, ZERO_IF_OVER, mask));
}

HOOK int poll(struct pollfd *files, nfds_t count, int milliseconds)
{
    ns deadline = after_milliseconds(milliseconds);
    return WAIT(TIMER, deadline, REAL(ppoll)(files, count, ZERO_IF_OVER, NULL));
}

/* A program built with _FORTIFY_SOURCE calls functions like these two instead. */

HOOK int __poll_chk(struct pollfd *files, nfds_t count, int milliseconds, size_t room)
{
    (void)room;
    return poll(files, count, milliseconds);
}

HOOK int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *length,
                     const sigset_t *mask, size_t room)
{
    (void)room;
    return ppoll(files, count, length, mask);
}

HOOK int pselect(int count, fd_set *readers, fd_set *writers, fd_set *urgent,
                 const struct timespec *length, const sigset_t *mask)
{
    sigset_t copy;
    mask = without_our_signals(mask, &copy);
    return WAIT(TIMER, after_timespec(length),
                REAL(pselect)(count, readers, writers, urgent, ZERO_IF_OVER, mask));
}

HOOK int select(int count, fd_set *readers, fd_set *writers, fd_set *urgent,
                struct timeval *length)
{
    ns deadline = length ? after(from_timeval(length)) : NEVER;
    int ready = WAIT(TIMER, deadline,
                     REAL(pselect)(count, readers, writers, urgent, ZERO_IF_OVER, NULL));
    if (length)
        *length = to_timeval(GREATER(0, deadline - now()));
    return ready;
}

static int epoll_until(ns deadline, int poller, struct epoll_event *events, int most,
                       const sigset_t *mask)
{
    sigset_t copy;
    mask = without_our_signals(mask, &copy);
    return WAIT(TIMER, deadline,
                REAL(epoll_pwait)(poller, events, most, waiter.wait.is_over ? 0 : -1, mask));
}

HOOK int epoll_wait(int poller, struct epoll_event *events, int most, int milliseconds)
{
    return epoll_until(after_milliseconds(milliseconds), poller, events, most, NULL);
}

HOOK int epoll_pwait(int poller, struct epoll_event *events, int most, int milliseconds,
                     const sigset_t *mask)
{
    return epoll_until(after_milliseconds(milliseconds), poller, events, most, mask);
}

HOOK int epoll_pwait2(int poller, struct epoll_event *events, int most,
                      const struct timespec *length, const sigset_t *mask)
{
    return epoll_until(after_timespec(length), poller, events, most, mask);
}

/* Locks */

static int condition_until(ns deadline, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return WAIT(TIMER, deadline,
                REAL(pthread_cond_clockwait)(condition, mutex, CLOCK_MONOTONIC, &waiter.timeout));
}

/* It has no time-out, but a thread that is charged for computing needs its next slice timed. */
HOOK int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return condition_until(NEVER, condition, mutex);
}

HOOK int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                const struct timespec *moment)
{
    return condition_until(deadline_at(moment), condition, mutex);
}

HOOK int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                const struct timespec *moment)
{
    (void)clock;
    return condition_until(deadline_at(moment), condition, mutex);
}

/* Define both forms of a wait for one object: with and without a choice of clock. */
#define TIMED_LOCK(timed, clocked, type) \
    HOOK int timed(type *object, const struct timespec *moment) \
    { \
        return WAIT(TIMER, deadline_at(moment), REAL(timed)(object, &waiter.timeout)); \
    } \
    HOOK int clocked(type *object, clockid_t clock, const struct timespec *moment) \
    { \
        return WAIT(TIMER, deadline_at(moment), REAL(clocked)(object, clock, &waiter.timeout)); \
    }

TIMED_LOCK(sem_timedwait, sem_clockwait, sem_t)
TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_t)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_t)

HOOK int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *moment)
{
    ns deadline = deadline_at(moment);
    return WAIT(TIMER, deadline, REAL(pthread_timedjoin_np)(thread, result, &waiter.timeout));
}

HOOK int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                              const struct timespec *moment)
{
    (void)clock;
    return pthread_timedjoin_np(thread, result, moment);
}

HOOK int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *moment)
{
    return WAIT(TIMER, deadline_at(moment), REAL(cnd_timedwait)(condition, mutex, &waiter.timeout));
}

HOOK int mtx_timedlock(mtx_t *mutex, const struct timespec *moment)
{
    return WAIT(TIMER, deadline_at(moment), REAL(mtx_timedlock)(mutex, &waiter.timeout));
}

/* Rust, C++ and Node make some system calls by number. */

static long futex(long word, long operation, long value, const struct timespec *time, long other,
                  long bits)
{
    int command = operation & FUTEX_CMD_MASK;
    if (!time || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return REAL(syscall)(SYS_futex, word, operation, value, time, other, bits);
    ns deadline = command == FUTEX_WAIT ? after_timespec(time) : deadline_at(time);
    return WAIT(TIMER, deadline,
                REAL(syscall)(SYS_futex, word, operation, value, &waiter.timeout, other, bits));
}

HOOK long syscall(long number, ...)
{
    long word[6];
    va_list arguments;
    va_start(arguments, number);
    for (int index = 0; index < 6; index++)
        word[index] = va_arg(arguments, long);
    va_end(arguments);
    switch (number) {
    case SYS_futex:
        return futex(word[0], word[1], word[2], (void *)word[3], word[4], word[5]);
    case SYS_getrandom:
        return getrandom((void *)word[0], word[1], word[2]);
    case SYS_clock_gettime:
        return clock_gettime(word[0], (void *)word[1]);
    case SYS_getpid:
        return getpid();
    case SYS_nanosleep:
        return nanosleep((void *)word[0], (void *)word[1]);
    case SYS_io_uring_setup:
        /* It has timers of its own. Whoever tries it can do without, as on an older kernel. */
        errno = ENOSYS;
        return -1;
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_setitimer:
    case SYS_timer_create:
    case SYS_timerfd_create:
#ifdef SYS_poll /* Newer processors have only the calls above. */
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
    case SYS_alarm:
#endif
        report_obstacle(KERNEL_TIMER);
    }
    return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
