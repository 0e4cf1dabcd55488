/* What time it is, and the timers that run while no thread waits for them. */
#include "library.h"

#include <mqueue.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/timerfd.h>
#include <sys/times.h>

/* Bots seed their chance with the date, so it depends on the seed. It lies between 2030 and 2033,
   after any file's date and before 32 bits run out. */
#define EARLIEST_DATE 1900000000
#define SPREAD_OF_DATES 100000000

/* Real clocks never give the same reading twice, and bots divide by the difference. So each reading
   within one instant is a step later than the last, for this many steps. */
#define MOST_STEPS 1000
/* A thread that has read the clock so often in one instant is waiting for it to move, unless
   its program is starting up, as Node's does. */
#define READINGS_OF_A_SPIN 2000

static _Atomic ns last_date;
static PER_THREAD ns instant_of_readings, readings, readings_while_running;
static PER_THREAD bool has_read;
static struct slot *alarm_slot;

ns date_at_start(void)
{
    return (EARLIEST_DATE + team()->seed % SPREAD_OF_DATES) * SECOND;
}

/* Return whether this thread has done so since it last asked. */
bool has_read_the_clock(void)
{
    bool answer = has_read;
    has_read = false;
    return answer;
}

static ns count_reading(void)
{
    has_read = true;
    ns instant = now();
    if (instant != instant_of_readings)
        readings = readings_while_running = 0;
    instant_of_readings = instant;
    readings++;
    if (!is_starting_up() && ++readings_while_running == READINGS_OF_A_SPIN)
        use_up_reserve();
    return instant;
}

static ns read_uptime(void)
{
    ns instant = count_reading();
    return UPTIME_AT_START + instant + SMALLER(readings, MOST_STEPS);
}

/* Its step is a microsecond, since a date in floating point shows nothing finer. */
static ns read_date(void)
{
    ns instant = count_reading(), last = last_date, next;
    do
        next = GREATER(instant, SMALLER(last + MICROSECOND, instant + MOST_STEPS * MICROSECOND));
    while (!atomic_compare_exchange_weak(&last_date, &last, next));
    return date_at_start() + next;
}

HOOK int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
        report_variation(READS_PROCESSOR_TIME);
        return REAL(clock_gettime)(clock, time);
    }
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
    *time = to_timespec(is_date ? read_date() : read_uptime());
    return 0;
}

HOOK int gettimeofday(struct timeval *date, void *zone)
{
    if (zone)
        *(struct timezone *)zone = (struct timezone){0, 0};
    if (IS_GIVEN(date))
        *date = to_timeval(read_date());
    return 0;
}

HOOK int timespec_get(struct timespec *date, int base)
{
    *date = to_timespec(read_date());
    return base;
}

HOOK time_t time(time_t *copy)
{
    time_t seconds = read_date() / SECOND;
    if (copy)
        *copy = seconds;
    return seconds;
}

HOOK clock_t clock(void)
{
    report_variation(READS_PROCESSOR_TIME);
    return REAL(clock)();
}

HOOK clock_t times(struct tms *used)
{
    report_variation(READS_PROCESSOR_TIME);
    REAL(times)(used);
    return read_uptime() / (SECOND / sysconf(_SC_CLK_TCK));
}

HOOK int getrusage(__rusage_who_t who, struct rusage *used)
{
    report_variation(READS_PROCESSOR_TIME);
    return REAL(getrusage)(who, used);
}

/* SIGALRM */

void forget_alarm(void)
{
    alarm_slot = NULL;
}

HOOK int getitimer(__itimer_which_t which, struct itimerval *timer)
{
    if (which != ITIMER_REAL)
        return REAL(getitimer)(which, timer);
    *timer = (struct itimerval){{0, 0}, {0, 0}};
    if (alarm_slot && alarm_slot->kind == ALARM) {
        timer->it_interval = to_timeval(alarm_slot->amount);
        timer->it_value = to_timeval(GREATER(MICROSECOND, alarm_slot->deadline - now()));
    }
    return 0;
}

HOOK int setitimer(__itimer_which_t which, const struct itimerval *timer, struct itimerval *old)
{
    if (which != ITIMER_REAL) {
        report_variation(READS_PROCESSOR_TIME);
        return REAL(setitimer)(which, timer, old);
    }
    ns length = timer ? from_timeval(&timer->it_value) : 0;
    ns interval = timer ? from_timeval(&timer->it_interval) : 0;
    if (old)
        getitimer(which, old);
    if (!alarm_slot)
        alarm_slot = claim_slot(REAL(getpid)());
    alarm_slot->deadline = after(length);
    alarm_slot->amount = interval;
    alarm_slot->kind = length ? ALARM : NOT_WAITING;
    return 0;
}

HOOK unsigned alarm(unsigned seconds)
{
    struct itimerval old;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, 0}}, &old);
    return old.it_value.tv_sec + (old.it_value.tv_usec > 0);
}

HOOK useconds_t ualarm(useconds_t length, useconds_t interval)
{
    struct itimerval timer = {to_timeval(interval * MICROSECOND), to_timeval(length * MICROSECOND)};
    setitimer(ITIMER_REAL, &timer, &timer);
    return from_timeval(&timer.it_value) / MICROSECOND;
}

/* Timers that stay in the kernel's time */

HOOK int timerfd_settime(int file, int flags, const struct itimerspec *timer,
                         struct itimerspec *old)
{
    report_obstacle(KERNEL_TIMER);
    return REAL(timerfd_settime)(file, flags, timer, old);
}

/* It has versions that differ, so the real one cannot be found by its name alone. */
HOOK int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    (void)clock, (void)event, (void)timer;
    give_up(KERNEL_TIMER);
}

HOOK int semtimedop(int set, struct sembuf *steps, size_t count, const struct timespec *length)
{
    report_obstacle(KERNEL_TIMER);
    return REAL(semtimedop)(set, steps, count, length);
}

HOOK ssize_t mq_timedreceive(mqd_t queue, char *text, size_t room, unsigned *priority,
                             const struct timespec *moment)
{
    report_obstacle(KERNEL_TIMER);
    return REAL(mq_timedreceive)(queue, text, room, priority, moment);
}
