/* Gives a bot chance that follows from the game's seed, and notes where it finds any other. */
#include "library.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static _Atomic uint64_t state;

void seed_chance(uint64_t seed)
{
    state = seed;
}

/* The SplitMix64 generator. */
static uint64_t draw(void)
{
    team();
    uint64_t bits = ++state * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

HOOK void arc4random_buf(void *buffer, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t))
        memcpy((char *)buffer + done, &(uint64_t){draw()}, SMALLER(size - done, sizeof(uint64_t)));
}

HOOK uint32_t arc4random(void)
{
    return draw();
}

HOOK uint32_t arc4random_uniform(uint32_t bound)
{
    return bound ? draw() % bound : 0;
}

HOOK ssize_t getrandom(void *buffer, size_t size, unsigned flags)
{
    (void)flags;
    arc4random_buf(buffer, size);
    return size;
}

HOOK int getentropy(void *buffer, size_t size)
{
    arc4random_buf(buffer, size);
    return 0;
}

/* C++'s std::random_device, which would ask the processor itself. */
HOOK unsigned random_device(void) __asm__("_ZNSt13random_device9_M_getvalEv");

unsigned random_device(void)
{
    return draw();
}

/* What cannot be seeded */

HOOK pid_t getpid(void)
{
    report_variation(KNOWS_ITS_PID);
    return REAL(getpid)();
}

HOOK pid_t getppid(void)
{
    report_variation(KNOWS_ITS_PID);
    return REAL(getppid)();
}

static void note_opening(const char *path, bool writes)
{
    if (!IS_GIVEN(path))
        return;
    excuse_loading_of_debugger(path);
    if (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random"))
        report_variation(READS_SYSTEM_CHANCE);
    /* What it writes, it may read in its next game. Python's cache changes nothing. */
    else if (writes && strcmp(path, "/dev/null") && !strstr(path, "__pycache__"))
        report_variation(WRITES_FILES);
}

/* The argument after `flags`, which is there only if a file may be made. */
#define MODE_AFTER(flags) \
    ({ \
        va_list rest; \
        va_start(rest, flags); \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0; \
        va_end(rest); \
        mode; \
    })

/* Each of these functions has two names. */
#define OPENERS(open, openat, fopen) \
    HOOK int open(const char *path, int flags, ...) \
    { \
        note_opening(path, flags & O_ACCMODE); \
        return REAL(open)(path, flags, MODE_AFTER(flags)); \
    } \
    HOOK int openat(int folder, const char *path, int flags, ...) \
    { \
        note_opening(path, flags & O_ACCMODE); \
        return REAL(openat)(folder, path, flags, MODE_AFTER(flags)); \
    } \
    HOOK FILE *fopen(const char *path, const char *mode) \
    { \
        note_opening(path, strpbrk(mode, "wa+")); \
        return REAL(fopen)(path, mode); \
    }

OPENERS(open, openat, fopen)
OPENERS(open64, openat64, fopen64)
