/* Gives each process a terminal of its own, so that the game knows who printed a line, and lets
   Python's debugger talk to a person through it. */
#include "library.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define PROMPT "(Pdb) "
/* It stops at the bot's next own line, and leaves no name behind among the bot's. */
#define START_DEBUGGER \
    "exec('''import pdb, sys\n" \
    "libraries = {*getattr(sys, 'stdlib_module_names', ['socket']), 'zappy'}\n" \
    "debugger = pdb.Pdb(skip=libraries)\n" \
    "debugger.is_skipped_module = lambda name: str(name).split('.')[0] in libraries\n" \
    "debugger.set_trace(sys._getframe(2))''', {})"

static bool has_own_terminal;
/* The descriptor to which this thread has just written the debugger's prompt, or 0. */
static PER_THREAD int prompted_on;
/* The descriptor from which this thread's debugger has read before, or -1. */
static PER_THREAD int debuggers_input = -1;

void take_terminal(ns offer)
{
    has_own_terminal = offer >= 0;
    if (!has_own_terminal)
        return;
    char path[32];
    int errno_of_bot = errno;
    snprintf(path, sizeof path, "/dev/pts/%d", (int)(offer >> TERMINAL_SHIFT));
    int terminal = REAL(open)(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
    has_own_terminal = terminal > STDERR_FILENO;
    for (int file = STDOUT_FILENO; has_own_terminal && file <= STDERR_FILENO; file++)
        if (offer & file)
            dup2(terminal, file);
    close(terminal);
    errno = errno_of_bot;
}

void note_output(int file, const char *data, size_t size)
{
    const size_t length = strlen(PROMPT);
    bool is_prompt = size >= length && !memcmp(data + size - length, PROMPT, length);
    /* Commands such as `interact` have prompts of their own. */
    is_prompt |= debuggers_input >= 0 && data[size - 1] == ' ';
    prompted_on = is_prompt && has_own_terminal && isatty(file) ? file : 0;
}

/* The first `breakpoint()` imports the debugger, which takes as long as a program's start. */
void excuse_loading_of_debugger(const char *path)
{
    static atomic_flag has_loaded = ATOMIC_FLAG_INIT;
    bool is_debugger = strstr(path, "/pdb.py") || strstr(path, "/pdb.cpython-");
    if (is_debugger && !atomic_flag_test_and_set(&has_loaded))
        begin_start_up();
}

bool is_debuggers_input(int file)
{
    if (prompted_on && debuggers_input < 0 && !socket_option(file, SOL_SOCKET, SO_TYPE))
        debuggers_input = file;
    return prompted_on && file == debuggers_input;
}

/* A bot's standard input is empty, which would make the debugger quit. */
ssize_t read_debuggers_input(void *data, size_t size)
{
    static _Atomic ns prompts;
    own_slot()->amount = ++prompts;
    struct wait outer = begin_wait(DEBUGGING, now());
    ssize_t outcome = REAL(read)(prompted_on, data, size);
    prompted_on = 0;
    forgive_computing();
    end_wait(outer);
    return outcome;
}

/* Python lets go of its lock for a read, and a trace on the caller's frame stops at its next line. */
void start_debugger_if_asked(int file)
{
    int32_t port = team()->page->port_to_debug;
    if (!port || own_port(file) != (unsigned)port || !leads_to_the_game(file))
        return;
    int (*lock)(void) = dlsym(RTLD_DEFAULT, "PyGILState_Ensure");
    int (*run)(const char *, void *) = dlsym(RTLD_DEFAULT, "PyRun_SimpleStringFlags");
    void (*unlock)(int) = dlsym(RTLD_DEFAULT, "PyGILState_Release");
    if (lock && run && unlock && atomic_exchange(&team()->page->port_to_debug, 0)) {
        int state = lock();
        pause_metering();
        run(START_DEBUGGER, NULL);
        forgive_computing();
        unlock(state);
    }
}
