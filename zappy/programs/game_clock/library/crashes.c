/* Tells of a crash on standard error, since a bot that reaps its own children would hide theirs. */
#include "library.h"

#include <stdlib.h>

/* As in preload.py. */
#define CRASH_VARIABLE "ZAPPY_TELL_CRASHES"
#define CRASH_MARK "zappy: fatal signal "

/* Looked up beforehand, which a handler could not safely do. */
static __typeof__(&write) real_write;

static void tell_of_crash(int number)
{
    char line[] = CRASH_MARK "00\n";
    line[sizeof line - 4] += number / 10;
    line[sizeof line - 3] += number % 10;
    ssize_t written = real_write(STDERR_FILENO, line, sizeof line - 1);
    (void)written;
    raise(number);
}

/* Rust, for one, sets up its own report only where it finds no handler. */
void hide_crash_handler(struct sigaction *old)
{
    if (old && old->sa_handler == tell_of_crash)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
}

void watch_for_crashes(void)
{
    if (!getenv(CRASH_VARIABLE))
        return;
    real_write = REAL(write);
    const int fatal[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    struct sigaction ours = {.sa_handler = tell_of_crash, .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigaddset(&ours.sa_mask, WAKE_SIGNAL);
    sigaddset(&ours.sa_mask, TICK_SIGNAL);
    for (size_t index = 0; index < sizeof fatal / sizeof *fatal; index++) {
        struct sigaction old;
        /* A sanitizer has its own handlers by now, and tells more. */
        if (!REAL(sigaction)(fatal[index], NULL, &old) && old.sa_handler == SIG_DFL)
            REAL(sigaction)(fatal[index], &ours, NULL);
    }
}
