/* What a socket does in the kernel's time: its time-outs, its delays, and being polled in vain. */
#include "library.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

/* Who finds one socket empty so many times in an instant is waiting for it. Once a thread is known
   for that, fewer tell. */
#define VAIN_READS_AT_FIRST 1000
#define VAIN_READS_OF_A_POLLER 8
/* It may have an eye on other things too, so it looks again after this long. */
#define POLLING_NAP (100 * MILLISECOND)
#define SHORTEST_NAP_ON_THE_CLOCK (2 * MILLISECOND)
#define FOLLOWED_FILES 4096

/* What each file is. WITH_NAGLE: the bot believes that Nagle's algorithm is on, as by default. */
static enum connection { NOT_TO_THE_GAME, WITH_NAGLE, WITHOUT_NAGLE } connections[FOLLOWED_FILES];
static bool reads_a_socket_as_a_stream;

static PER_THREAD struct {
    int file, vain_reads, naps;
    ns instant, since;
    bool is_known;
} poller;

static enum connection *connection_of(int file)
{
    static PER_THREAD enum connection unfollowed;
    unfollowed = NOT_TO_THE_GAME;
    return file >= 0 && file < FOLLOWED_FILES ? &connections[file] : &unfollowed;
}

static bool is_this_computer(const struct sockaddr *address, unsigned *port)
{
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    if (address->sa_family == AF_INET6) {
        *port = ntohs(v6->sin6_port);
        const struct in6_addr *host = &v6->sin6_addr;
        return IN6_IS_ADDR_V4MAPPED(host) ? host->s6_addr[12] == 127 : IN6_IS_ADDR_LOOPBACK(host);
    }
    if (address->sa_family != AF_INET)
        return true;
    *port = ntohs(v4->sin_port);
    return ntohl(v4->sin_addr.s_addr) >> 24 == 127 || v4->sin_addr.s_addr == INADDR_ANY;
}

static int option(int file, int level, int name)
{
    int value = 0;
    getsockopt(file, level, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Nagle's algorithm, and the pacing of newer congestion controls, wait in the kernel's time. */
static void send_at_once(int file)
{
    REAL(setsockopt)(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    REAL(setsockopt)(file, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
}

HOOK int connect(int file, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    unsigned port = 0;
    bool is_local = is_this_computer(address.__sockaddr__, &port);
    bool is_game = is_local && port == team()->port;
    if (is_game) {
        /* In its own turn, so that the game knows whose connection it is. */
        nap(TURN, now());
        end_start_up();
    }
    bool has_nagle = !option(file, IPPROTO_TCP, TCP_NODELAY);
    *connection_of(file) = !is_game ? NOT_TO_THE_GAME : has_nagle ? WITH_NAGLE : WITHOUT_NAGLE;
    if (port)
        send_at_once(file);
    int outcome = REAL(connect)(file, address, size), errno_of_call = errno;
    bool is_teammate = is_local && team()->page->listens;
    bool is_stream = option(file, SOL_SOCKET, SO_TYPE) == SOCK_STREAM;
    if (!is_game && !is_teammate && is_stream && (outcome == 0 || errno_of_call == EINPROGRESS))
        report_obstacle(OUTSIDE_CONNECTION);
    errno = errno_of_call;
    return outcome;
}

HOOK int listen(int file, int backlog)
{
    int errno_of_bot = errno;
    team()->page->listens = true;
    report_doubt(RUNS_SIDE_BY_SIDE);
    send_at_once(file);
    errno = errno_of_bot;
    return REAL(listen)(file, backlog);
}

/* stdio reads past our hooks, so under it a socket's time-out would run in the kernel's time. */
static void check_streams(void)
{
    if (reads_a_socket_as_a_stream && team()->page->has_read_timeouts)
        report_obstacle(KERNEL_TIMER);
}

HOOK FILE *fdopen(int file, const char *mode)
{
    reads_a_socket_as_a_stream |= option(file, SOL_SOCKET, SO_TYPE) != 0;
    check_streams();
    return REAL(fdopen)(file, mode);
}

HOOK int setsockopt(int file, int level, int name, const void *value, socklen_t size)
{
    bool sets_nagle = level == IPPROTO_TCP && name == TCP_NODELAY && size >= sizeof(int);
    if (sets_nagle && *connection_of(file)) {
        *connection_of(file) = *(const int *)value ? WITHOUT_NAGLE : WITH_NAGLE;
        return REAL(setsockopt)(file, level, name, &(int){1}, sizeof(int));
    }
    if (level == SOL_SOCKET && name == SO_RCVTIMEO) {
        team()->page->has_read_timeouts = true;
        check_streams();
    }
    return REAL(setsockopt)(file, level, name, value, size);
}

/* Writing */

/* At school, Nagle's algorithm holds the rest of a line back for some 40 ms. Here it is off, and
   the game makes up for it: this lets it see the first part alone. */
static ssize_t after_writing(int file, const void *data, ssize_t written)
{
    if (written <= 0)
        return written;
    poller.vain_reads = 0;
    int errno_of_call = errno;
    if (*connection_of(file) == WITH_NAGLE && ((const char *)data)[written - 1] != '\n') {
        /* The number may since have been given to another file. */
        if (option(file, IPPROTO_TCP, TCP_NODELAY))
            nap(TURN, now());
    }
    errno = errno_of_call;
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

/* The game's kernel keeps lines back once ten are unacknowledged, and ours acknowledges them in its
   own time, or as they are read. A bot that has been asleep must find all that came meanwhile. */
static ssize_t topped_up(int file, void *data, size_t room, int flags, ssize_t size)
{
    if (size <= 0 || (size_t)size >= room || flags & MSG_PEEK || !*connection_of(file))
        return size;
    int errno_of_call = errno;
    ssize_t more = REAL(recv)(file, (char *)data + size, room - size, MSG_DONTWAIT);
    errno = errno_of_call;
    return size + GREATER(more, 0);
}

/* Sit out the socket's SO_RCVTIMEO in game time. Return whether there is something to read. */
static bool outlasts_timeout(int file, int flags)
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

static ns end_of_polling_nap(void)
{
    if (poller.naps++ == 0)
        poller.since = now();
    /* One that reads the clock between its tries has a deadline, which must not pass unseen. */
    if (has_read_the_clock()) {
        ns length = GREATER(SHORTEST_NAP_ON_THE_CLOCK, (now() - poller.since) / 16);
        return after(SMALLER(length, POLLING_NAP));
    }
    /* Other threads may answer what this one has just read, and leave the sending to it. */
    return poller.naps == 1 ? WHEN_A_PLAYER_IS_IDLE : after(POLLING_NAP);
}

static ssize_t after_reading(int file, ssize_t size)
{
    int errno_of_call = errno;
    if (size > 0) {
        /* It may have blocked, so what is left of its slice is timed afresh. */
        pause_slice();
        resume_slice();
        poller.vain_reads = poller.naps = 0;
        note_input();
    } else if (size == 0 || errno == EAGAIN) {
        if (file != poller.file || now() != poller.instant)
            poller.vain_reads = 0;
        poller.file = file;
        poller.instant = now();
        if (poller.vain_reads++ == 0)
            has_read_the_clock();
        if (poller.vain_reads >= (poller.is_known ? VAIN_READS_OF_A_POLLER : VAIN_READS_AT_FIRST)) {
            poller.is_known = true;
            poller.vain_reads = 0;
            /* A file that has ended is always ready, and ppoll ignores a negative number. */
            wait_for_input(POLLING, end_of_polling_nap(), size == 0 ? -1 : file);
        }
    }
    errno = errno_of_call;
    return size;
}

#define READ(file, flags, call) (outlasts_timeout(file, flags) ? after_reading(file, call) : -1)
#define READ_INTO(file, data, size, flags, call) \
    READ(file, flags, topped_up(file, data, size, flags, call))

HOOK ssize_t read(int file, void *data, size_t size)
{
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
