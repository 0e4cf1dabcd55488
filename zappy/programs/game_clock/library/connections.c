/* Whom a bot talks to. Only the game and its own teammates answer in game time. */
#include "library.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Nagle's algorithm is always off here. That the bot has asked for this is marked by an option that
   does nothing on a live connection, so that every copy of the descriptor knows. */
#define MARK_OPTION TCP_KEEPCNT
#define ASKED_FOR_NO_DELAY 13

int socket_option(int file, int level, int name)
{
    int value = 0, errno_of_bot = errno;
    getsockopt(file, level, name, &value, &(socklen_t){sizeof value});
    errno = errno_of_bot;
    return value;
}

/* Return 0 for an address that has no port, such as a UNIX socket's. */
static unsigned port_of(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return ntohs(((const struct sockaddr_in6 *)address)->sin6_port);
    if (address->sa_family == AF_INET)
        return ntohs(((const struct sockaddr_in *)address)->sin_port);
    return 0;
}

static bool is_this_computer(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6) {
        const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
        return IN6_IS_ADDR_V4MAPPED(host) ? host->s6_addr[12] == 127 : IN6_IS_ADDR_LOOPBACK(host);
    }
    if (address->sa_family != AF_INET)
        return true;
    in_addr_t host = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return host >> 24 == 127 || host == INADDR_ANY;
}

static bool is_the_game(const struct sockaddr *address)
{
    return port_of(address) == team()->port && is_this_computer(address);
}

static bool is_a_teammate(const struct sockaddr *address)
{
    unsigned port = port_of(address);
    return is_this_computer(address) && team()->page->own_ports[port / 8] >> port % 8 & 1;
}

unsigned own_port(int file)
{
    struct sockaddr_storage address = {0};
    int errno_of_bot = errno;
    REAL(getsockname)(file, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    errno = errno_of_bot;
    return port_of((struct sockaddr *)&address);
}

static void note_own_port(int file)
{
    unsigned port = own_port(file);
    team()->page->own_ports[port / 8] |= 1 << port % 8;
}

bool leads_to_the_game(int file)
{
    struct sockaddr_storage peer;
    int errno_of_bot = errno;
    int outcome = getpeername(file, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    errno = errno_of_bot;
    return outcome == 0 && is_the_game((struct sockaddr *)&peer);
}

bool expects_nagle(int file)
{
    return socket_option(file, IPPROTO_TCP, MARK_OPTION) != ASKED_FOR_NO_DELAY;
}

/* Nagle's algorithm, and the pacing of newer congestion controls, wait in the kernel's time. */
static void send_at_once(int file)
{
    int errno_of_bot = errno;
    REAL(setsockopt)(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    REAL(setsockopt)(file, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
    errno = errno_of_bot;
}

HOOK int setsockopt(int file, int level, int name, const void *value, socklen_t size)
{
    if (level == IPPROTO_TCP && name == TCP_NODELAY && size >= sizeof(int)) {
        int mark = ASKED_FOR_NO_DELAY - !*(const int *)value;
        REAL(setsockopt)(file, IPPROTO_TCP, MARK_OPTION, &mark, sizeof mark);
        return REAL(setsockopt)(file, level, name, &(int){1}, sizeof(int));
    }
    if (level == SOL_SOCKET && name == SO_RCVTIMEO)
        note_read_timeout();
    return REAL(setsockopt)(file, level, name, value, size);
}

HOOK int connect(int file, __CONST_SOCKADDR_ARG any_address, socklen_t size)
{
    const struct sockaddr *address = any_address.__sockaddr__;
    if (is_the_game(address)) {
        /* In its own turn, so that the game knows whose connection it is. */
        nap(TURN, now());
        end_start_up();
    }
    send_at_once(file);
    int outcome = REAL(connect)(file, any_address, size);
    /* Nothing comes back from a UNIX datagram socket such as syslog's. */
    bool may_answer = port_of(address) || socket_option(file, SOL_SOCKET, SO_TYPE) == SOCK_STREAM;
    bool is_outside = may_answer && !is_the_game(address) && !is_a_teammate(address);
    if (is_outside && (outcome == 0 || errno == EINPROGRESS))
        report_obstacle(OUTSIDE_CONNECTION);
    return outcome;
}

HOOK int bind(int file, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    int outcome = REAL(bind)(file, address, size);
    bool serves = address.__sockaddr__->sa_family == AF_UNIX || port_of(address.__sockaddr__)
        || socket_option(file, SOL_SOCKET, SO_TYPE) == SOCK_DGRAM;
    if (outcome == 0 && serves) {
        report_variation(RUNS_SIDE_BY_SIDE);
        note_own_port(file);
    }
    return outcome;
}

HOOK int listen(int file, int backlog)
{
    report_variation(RUNS_SIDE_BY_SIDE);
    send_at_once(file);
    int outcome = REAL(listen)(file, backlog);
    note_own_port(file);
    return outcome;
}

static ssize_t after_sending_to(int file, const struct sockaddr *address, ssize_t sent)
{
    if (sent >= 0 && address && port_of(address) && !is_the_game(address)) {
        note_own_port(file);
        if (!is_a_teammate(address))
            report_obstacle(OUTSIDE_CONNECTION);
    }
    return sent;
}

HOOK ssize_t sendto(int file, const void *data, size_t size, int flags,
                    __CONST_SOCKADDR_ARG address, socklen_t address_size)
{
    if (!address.__sockaddr__)
        return send(file, data, size, flags);
    ssize_t sent = REAL(sendto)(file, data, size, flags, address, address_size);
    return after_sending_to(file, address.__sockaddr__, sent);
}

HOOK ssize_t sendmsg(int file, const struct msghdr *message, int flags)
{
    return after_sending_to(file, message->msg_name, REAL(sendmsg)(file, message, flags));
}

HOOK int getsockname(int file, __SOCKADDR_ARG address, socklen_t *size)
{
    /* Python asks as it exits. Once the game has hung up, that changes nothing. */
    struct tcp_info info = {0};
    if (leads_to_the_game(file))
        getsockopt(file, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    if (info.tcpi_state == TCP_ESTABLISHED)
        report_variation(KNOWS_ITS_PORT);
    return REAL(getsockname)(file, address, size);
}

/* The C library asks for a name past all hooks. Time stands still until it has the answer. */
#define LOOK_UP(call) \
    ({ \
        struct wait outer = begin_wait(LOOKING_UP, now()); \
        __auto_type answer = (call); \
        end_wait(outer); \
        answer; \
    })

HOOK int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                     struct addrinfo **found)
{
    return LOOK_UP(REAL(getaddrinfo)(host, service, hints, found));
}

HOOK int getnameinfo(const struct sockaddr *address, socklen_t size, char *host,
                     socklen_t host_room, char *service, socklen_t service_room, int flags)
{
    return LOOK_UP(REAL(getnameinfo)(address, size, host, host_room, service, service_room, flags));
}

HOOK struct hostent *gethostbyname(const char *host)
{
    return LOOK_UP(REAL(gethostbyname)(host));
}

HOOK int gethostbyaddr_r(const void *address, socklen_t size, int family, struct hostent *entry,
                         char *buffer, size_t room, struct hostent **found, int *error)
{
    return LOOK_UP(REAL(gethostbyaddr_r)(address, size, family, entry, buffer, room, found, error));
}
