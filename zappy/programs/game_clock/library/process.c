/* How a process or a thread comes under the game's clock, and stays there. */
#include "library.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <threads.h>

/* Bots name themselves after the millisecond in which they start. */
#define BETWEEN_BIRTHS MILLISECOND

static struct team the_team;
static pthread_key_t thread_end;

/* Without a page the process stops. The game sees that it has none, and plays in real time. */
static void open_page(void)
{
    const char *setting = getenv(PAGE_VARIABLE);
    int path_start = 0;
    if (setting)
        sscanf(setting, "%lu %u %n", &the_team.seed, &the_team.port, &path_start);
    int file = path_start ? REAL(open)(setting + path_start, O_RDWR | O_CLOEXEC) : -1;
    void *page = mmap(NULL, sizeof(struct page), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    while (page == MAP_FAILED)
        REAL(pause)();
    close(file);
    the_team.page = page;
}

static void end_thread(void *unused)
{
    (void)unused;
    stop_metering();
}

/* Other libraries' constructors may call a hook before ours has run. */
const struct team *team(void)
{
    if (!the_team.page) {
        open_page();
        struct sigaction action = {.sa_handler = on_wake, .sa_flags = SA_RESTART};
        /* A tick may wait for the next wake, which would be blocked inside this handler. */
        sigaddset(&action.sa_mask, TICK_SIGNAL);
        REAL(sigaction)(WAKE_SIGNAL, &action, NULL);
        action.sa_handler = on_tick;
        REAL(sigaction)(TICK_SIGNAL, &action, NULL);
        seed_chance(the_team.seed);
        pthread_key_create(&thread_end, end_thread);
    }
    return &the_team;
}

struct slot *claim_slot(pid_t thread)
{
    struct page *page = team()->page;
    for (int32_t index = 0; index < MOST_SLOTS; index++) {
        int32_t nobody = 0;
        if (!atomic_compare_exchange_strong(&page->slots[index].thread, &nobody, thread))
            continue;
        int32_t used = page->slots_used;
        while (used <= index && !atomic_compare_exchange_weak(&page->slots_used, &used, index + 1))
            continue;
        return &page->slots[index];
    }
    give_up(TOO_MANY_THREADS);
}

void report_obstacle(enum obstacle obstacle)
{
    team()->page->obstacle = obstacle;
}

/* The game will begin again in real time, so this thread need not go on. */
void give_up(enum obstacle obstacle)
{
    report_obstacle(obstacle);
    for (;;)
        REAL(pause)();
}

void report_variation(enum variation variation)
{
    team()->page->variations |= variation;
}

static void begin_thread(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, WAKE_SIGNAL);
    sigaddset(&ours, TICK_SIGNAL);
    REAL(pthread_sigmask)(SIG_UNBLOCK, &ours, NULL);
    pthread_setspecific(thread_end, &the_team);
    start_metering();
}

/* Processes begin one by one, so that each gets the same chance in every game from a seed. */
static void begin_process(void)
{
    struct page *page = team()->page;
    waiter = (struct waiter){0};
    forget_alarm();
    begin_thread();
    own_slot()->amount = WANTS_A_TERMINAL;
    nap(TURN, now());
    take_terminal(atomic_exchange(&waiter.slot->amount, 0));
    seed_chance(team()->seed + ((uint64_t)++page->births << 40));
    page->last_birth = GREATER(page->last_birth, now()) + BETWEEN_BIRTHS;
    nap(TURN, page->last_birth);
}

__attribute__((constructor)) static void begin_program(void)
{
    /* Before its runtime starts, whose small stacks could not take our signals. */
    if (dlsym(RTLD_DEFAULT, "_cgo_topofstack"))
        give_up(GO_RUNTIME);
    dlerror();
    /* A signal handler may be the first to write, and could not safely look the function up. */
    if (write(-1, NULL, 0) < 0)
        errno = 0;
    watch_for_crashes();
    pthread_atfork(NULL, NULL, begin_process);
    if (!(personality(0xffffffff) & ADDR_NO_RANDOMIZE))
        report_variation(HAS_RANDOM_ADDRESSES);
    begin_process();
    begin_start_up();
}

struct thread_start {
    void *(*function)(void *);
    void *argument;
};

static void *run_thread(void *pointer)
{
    struct thread_start start = *(struct thread_start *)pointer;
    free(pointer);
    begin_thread();
    return start.function(start.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*function)(void *), void *argument)
{
    report_variation(RUNS_SIDE_BY_SIDE);
    struct thread_start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct thread_start){function, argument};
    int error = REAL(pthread_create)(thread, attributes, run_thread, start);
    if (error)
        free(start);
    return error;
}

/* The C library's own would go past the hook above. It passes the result on in the same way. */
HOOK int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    void *(*as_posix)(void *) = (void *)function;
    return pthread_create(thread, NULL, as_posix, argument) ? thrd_error : thrd_success;
}

/* A bot that blocks, ignores or handles "all signals" must leave ours alone. */

const sigset_t *without_our_signals(const sigset_t *signals, sigset_t *copy)
{
    if (!signals)
        return NULL;
    *copy = *signals;
    sigdelset(copy, WAKE_SIGNAL);
    sigdelset(copy, TICK_SIGNAL);
    return copy;
}

HOOK int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t copy;
    return REAL(pthread_sigmask)(how, without_our_signals(signals, &copy), old);
}

HOOK int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t copy;
    return REAL(sigprocmask)(how, without_our_signals(signals, &copy), old);
}

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction ours_unblocked;
    bool is_set = action && number != WAKE_SIGNAL && number != TICK_SIGNAL;
    if (is_set) {
        ours_unblocked = *action;
        without_our_signals(&action->sa_mask, &ours_unblocked.sa_mask);
    }
    int outcome = REAL(sigaction)(number, is_set ? &ours_unblocked : NULL, old);
    if (outcome == 0)
        hide_crash_handler(old);
    return outcome;
}

HOOK sighandler_t signal(int number, sighandler_t handler)
{
    bool is_ours = number == WAKE_SIGNAL || number == TICK_SIGNAL;
    return is_ours ? SIG_DFL : REAL(signal)(number, handler);
}
