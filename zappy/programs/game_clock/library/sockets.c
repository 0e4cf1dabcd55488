/* Reading and writing a socket: its time-outs, its delays, and being polled in vain. */
#include "library.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* A thread that finds one socket empty so many times in an instant is a *poller*: it is waiting for
   that socket, so it is made to nap until there is input. */
#define VAIN_READS_OF_A_NEW_POLLER 1000
/* It may be doing other things between its reads. So the first naps after input are short, and each
   allows more reads than the last. */
#define FEWEST_READS_BETWEEN_NAPS 8
#define MOST_READS_BETWEEN_NAPS 256
#define SHORTEST_NAP (250 * MICROSECOND)
#define LONGEST_NAP (100 * MILLISECOND)
#define SHORTEST_NAP_ON_THE_CLOCK (2 * MILLISECOND)

static bool reads_a_socket_as_a_stream;

static PER_THREAD struct {
    int file, vain_reads;
    ns instant;
    /* 0 until the thread has proved to be a poller. */
    int reads_before_nap;
    /* Since its last input: how long its next nap may be, and all its naps so far. */
    ns nap, napped;
} poller;

/* stdio reads past our hooks, so under it a socket's time-out would run in the kernel's time. */
static void check_streams(void)
{
    if (reads_a_socket_as_a_stream && team()->page->has_read_timeouts)
        report_obstacle(KERNEL_TIMER);
}

void note_read_timeout(void)
{
    team()->page->has_read_timeouts = true;
    check_streams();
}

HOOK FILE *fdopen(int file, const char *mode)
{
    reads_a_socket_as_a_stream |= socket_option(file, SOL_SOCKET, SO_TYPE) != 0;
    check_streams();
    return REAL(fdopen)(file, mode);
}

/* Writing */

/* At school, Nagle's algorithm may hold the rest of a line back for 40 ms. Here it is off, and the
   game makes up for that. The nap lets it see the first part of the line alone. */
static ssize_t after_writing(int file, const void *data, ssize_t written)
{
    if (written <= 0)
        return written;
    poller.vain_reads = 0;
    note_output(file, data, written);
    if (((const char *)data)[written - 1] != '\n' && leads_to_the_game(file) && expects_nagle(file))
        nap(TURN, now());
    return written;
}

HOOK ssize_t write(int file, const void *data, size_t size)
{
    return after_writing(file, data, REAL(write)(file, data, size));
}

HOOK ssize_t send(int file, const void *data, size_t size, int flags)
{
    ssize_t written = REAL(send)(file, data, size, flags);
    return flags & MSG_MORE ? written : after_writing(file, data, written);
}

/* Reading */

static int wait_for_input(enum wait_kind kind, ns deadline, int file)
{
    struct pollfd wanted = {file, POLLIN, 0};
    return WAIT(kind, deadline, REAL(ppoll)(&wanted, 1, ZERO_IF_OVER, NULL));
}

/* The game's end of a connection keeps lines back once ten are unacknowledged, and this end sends
   the acknowledgement only as they are read. So read once more: a bot that has been asleep must
   find all that came meanwhile. */
static ssize_t with_the_rest(int file, void *data, size_t room, int flags, ssize_t size)
{
    if (size <= 0 || (size_t)size >= room || flags & MSG_PEEK || !leads_to_the_game(file))
        return size;
    int errno_of_call = errno;
    ssize_t more = REAL(recv)(file, (char *)data + size, room - size, MSG_DONTWAIT);
    errno = errno_of_call;
    return size + GREATER(more, 0);
}

/* Sit out the socket's SO_RCVTIMEO in game time. Return whether the read is to go ahead. */
static bool may_read(int file, int flags)
{
    if (!team()->page->has_read_timeouts || flags & MSG_DONTWAIT)
        return true;
    struct timeval length = {0, 0};
    int errno_of_bot = errno;
    getsockopt(file, SOL_SOCKET, SO_RCVTIMEO, &length, &(socklen_t){sizeof length});
    errno = errno_of_bot;
    if (!timerisset(&length) || fcntl(file, F_GETFL) & O_NONBLOCK)
        return true;
    int ready = wait_for_input(TIMER, after(from_timeval(&length)), file);
    if (ready == 0)
        errno = EAGAIN;
    return ready > 0;
}

static void nap_until_input(int file)
{
    /* One that reads the clock between its tries has a deadline, which must not pass unseen. */
    ns longest = LONGEST_NAP;
    if (has_read_the_clock())
        longest = SMALLER(GREATER(SHORTEST_NAP_ON_THE_CLOCK, poller.napped / 16), longest);
    ns began = now();
    own_slot()->amount = after(SMALLER(poller.nap, longest));
    wait_for_input(POLLING, after(longest), file);
    poller.napped += now() - began;
    poller.nap = SMALLER(GREATER(SHORTEST_NAP, 3 * poller.nap), LONGEST_NAP);
    int reads = GREATER(FEWEST_READS_BETWEEN_NAPS, 2 * poller.reads_before_nap);
    poller.reads_before_nap = SMALLER(reads, MOST_READS_BETWEEN_NAPS);
}

static ssize_t after_reading(int file, ssize_t size)
{
    int errno_of_call = errno;
    if (size > 0) {
        poller.vain_reads = poller.nap = poller.napped = 0;
        poller.reads_before_nap = SMALLER(poller.reads_before_nap, FEWEST_READS_BETWEEN_NAPS);
        note_input();
        start_debugger_if_asked(file);
    } else if (size == 0 || errno == EAGAIN) {
        if (file != poller.file || now() != poller.instant)
            poller.vain_reads = 0;
        poller.file = file;
        poller.instant = now();
        if (poller.vain_reads++ == 0)
            has_read_the_clock();
        int enough = poller.reads_before_nap ? poller.reads_before_nap : VAIN_READS_OF_A_NEW_POLLER;
        if (poller.vain_reads >= enough) {
            poller.vain_reads = 0;
            /* A file that has ended is always ready, and ppoll ignores a negative number. */
            nap_until_input(size == 0 ? -1 : file);
        }
    }
    errno = errno_of_call;
    return size;
}

#define READ(file, flags, call) (may_read(file, flags) ? after_reading(file, call) : -1)
#define READ_INTO(file, data, size, flags, call) \
    READ(file, flags, with_the_rest(file, data, size, flags, call))

HOOK ssize_t read(int file, void *data, size_t size)
{
    if (is_debuggers_input(file))
        return read_debuggers_input(data, size);
    return READ_INTO(file, data, size, 0, REAL(read)(file, data, size));
}

HOOK ssize_t readv(int file, const struct iovec *parts, int count)
{
    return READ(file, 0, REAL(readv)(file, parts, count));
}

HOOK ssize_t recv(int file, void *data, size_t size, int flags)
{
    return READ_INTO(file, data, size, flags, REAL(recv)(file, data, size, flags));
}

HOOK ssize_t recvfrom(int file, void *data, size_t size, int flags, __SOCKADDR_ARG sender,
                      socklen_t *sender_size)
{
    return READ_INTO(file, data, size, flags,
                     REAL(recvfrom)(file, data, size, flags, sender, sender_size));
}

HOOK ssize_t recvmsg(int file, struct msghdr *message, int flags)
{
    return READ(file, flags, REAL(recvmsg)(file, message, flags));
}

/* The forms for _FORTIFY_SOURCE. The real ones end a program that offers too little room. */

ssize_t __read_chk(int file, void *data, size_t size, size_t room);
ssize_t __recv_chk(int file, void *data, size_t size, size_t room, int flags);

HOOK ssize_t __read_chk(int file, void *data, size_t size, size_t room)
{
    return READ_INTO(file, data, size, 0, REAL(__read_chk)(file, data, size, room));
}

HOOK ssize_t __recv_chk(int file, void *data, size_t size, size_t room, int flags)
{
    return READ_INTO(file, data, size, flags, REAL(__recv_chk)(file, data, size, room, flags));
}
