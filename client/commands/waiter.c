#include "client/commands/waiter.h"

#include "client/choose/candidate.h"
#include "client/choose/queue.h"
#include "client/connection/locate.h"
#include "client/platform/lineage.h"
#include "protocol/os.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define SINCE_VARIABLE "WHICHGPU_WAITING_SINCE" /* keeps the place across an upgrade */

/* However short the time-out, the daemon has this long to answer. */
#define ANSWER_GRACE_MS 2000

/* Each of these pauses doubles while nothing happens. */
#define FIRST_LOOK_MS 30
#define LONGEST_LOOK_MS 1000
#define FIRST_CHECK_MS 250
#define LONGEST_CHECK_MS 8000
#define FIRST_RETRY_MS 10
#define LONGEST_RETRY_MS 1000

#define GRACE_MS (5 * SECOND_MS)   /* a waiter that is later than this loses its turn */
#define REREAD_MS (30 * SECOND_MS) /* for changes that nobody told the watcher of */

#define WATCHED_JOB_LIMIT 64

static int doubled(int pause_ms, int longest_ms)
{
    return 2 * pause_ms < longest_ms ? 2 * pause_ms : longest_ms;
}

struct waiter waiter_create(const struct arguments *arguments)
{
    struct waiter waiter = {arguments, wall_clock_ms(), NO_DEADLINE, .retry_ms = FIRST_RETRY_MS};
    int64_t timeout_ms = flag_duration_ms(arguments, "--timeout", -1);
    int64_t now = waiter.since;
    if (getenv(SINCE_VARIABLE)) {
        number_parse(getenv(SINCE_VARIABLE), &waiter.since);
        unsetenv(SINCE_VARIABLE);
    }
    if (timeout_ms >= 0)
        waiter.deadline_ms = steady_clock_ms() + timeout_ms - (now - waiter.since);
    waiter.answer_deadline_ms = waiter.deadline_ms + (timeout_ms >= 0 ? ANSWER_GRACE_MS : 0);
    return waiter;
}

static bool renew(struct waiter *waiter, int pause_ms)
{
    waiter->responsive_until = wall_clock_ms() + pause_ms + GRACE_MS;
    return claim_renew(&waiter->file, waiter->responsive_until);
}

const char *waiter_enlist(struct arena *arena, struct waiter *waiter, struct claim command)
{
    if (!waiter->program && (waiter->program = os_program_path()))
        stat(waiter->program, &waiter->program_status);
    if (!renew(waiter, 0))
        claim_withdraw(&waiter->file);
    uint64_t hash = text_hash(command.cards) + command.ancestors.count;
    array_each (device, command.devices)
        hash = 31 * hash + text_hash(device->partition ? device->partition : device->gpu);
    waiter->is_announced &= waiter->file.path && hash == waiter->place_hash;
    waiter->place_hash = hash;
    const char *error = claim_publish(arena, &waiter->file, &command);
    renew(waiter, 0);
    waiter->retry_ms = FIRST_RETRY_MS;
    return error;
}

/* Sleeping */

enum waking { PAUSE_ENDED, WOKEN, MUST_ATTEMPT };

/* What ends a pause: the waiter's pipe, and then a descriptor for each job that is watched. */
struct alarms {
    struct pollfd fds[1 + WATCHED_JOB_LIMIT];
    nfds_t jobs;
    bool job_has_ended; /* before or during the last look, whose answer may still list it */
};

static enum waking pause_for(struct waiter *waiter, int pause_ms, struct alarms *alarms)
{
    int64_t left_ms = waiter->deadline_ms - steady_clock_ms();
    bool has_place = renew(waiter, pause_ms);
    struct pollfd *wake = alarms->fds;
    char bytes[512];
    *wake = (struct pollfd){has_place ? waiter->file.wake_fd : -1, .events = POLLIN};
    if (left_ms > 0)
        poll(wake, 1 + alarms->jobs, left_ms < pause_ms ? (int)left_ms : pause_ms);
    if (wake->revents)
        return read(wake->fd, bytes, sizeof bytes) > 0 ? WOKEN : MUST_ATTEMPT;
    return !has_place || left_ms <= pause_ms ? MUST_ATTEMPT : PAUSE_ENDED;
}

/* A job with no claim has no keeper to tell of its end, and the daemon's event takes a second. */
static void watch_jobs(struct alarms *alarms, struct holder_list holders)
{
    struct alarms old = *alarms;
    alarms->jobs = 0;
    array_each (holder, holders) {
        if (holder->job != YES || !holder->name || alarms->jobs == WATCHED_JOB_LIMIT)
            continue;
        struct pollfd end = {lineage_watch((pid_t)holder->pid), .events = POLLIN};
        if (end.fd >= 0 && poll(&end, 1, 0) == 0)
            alarms->fds[++alarms->jobs] = end;
        else if (end.fd >= 0)
            close(end.fd);
    }
    alarms->job_has_ended = poll(old.fds + 1, old.jobs, 0) > 0;
    while (old.jobs)
        close(old.fds[old.jobs--].fd);
}

/* The latest of those before `own` that ask the same daemon and are responsive, or NULL. */
static struct claim *find_previous(struct claim_list waiting, const struct claim *own)
{
    for (;;) {
        struct claim *latest = NULL;
        array_each (other, waiting)
            if (other->responsive != NO && text_equal(other->stream, own->stream) &&
                claim_is_earlier(other, own) && (!latest || claim_is_earlier(latest, other)))
                latest = other;
        if (!latest || claims_is_responsive(latest))
            return latest;
    }
}

/* Both of these give true if the waiters must be read again, and false if an attempt is due. */

static bool follow(struct waiter *waiter, struct claim previous)
{
    for (int pause_ms = FIRST_CHECK_MS;; pause_ms = doubled(pause_ms, LONGEST_CHECK_MS)) {
        if (pause_for(waiter, pause_ms, &(struct alarms){0}) != PAUSE_ENDED)
            return false;
        previous.responsive = UNKNOWN;
        if (!claims_is_responsive(&previous))
            return true;
    }
}

static struct query query_for(struct claim_list waiting)
{
    struct query query = {.parts = BIT(PART_JOBS) | BIT(PART_WHO_BRIEF)};
    array_each (waiter, waiting) {
        query.must_know |= waiter->idle || waiter->memory_bytes.known;
        if (waiter->memory_bytes.known || waiter->ancestors.count || !waiter->idle)
            query.parts |= BIT(PART_LIVE) | BIT(PART_WHO);
        array_each (device, waiter->devices)
            query.parts |= device->partition ? BIT(PART_LIVE) : 0;
    }
    return query;
}

/* Wakes the others that may start, and tells whether this one may, or has lost the daemon. */
static bool look(struct waiter *waiter, struct claim_list waiting, struct alarms *alarms)
{
    struct arena arena = {0};
    struct query_result result;
    struct query query = query_for(waiting);
    query.timeout_ms = GRACE_MS;
    enum outcome outcome =
        query_try(&arena, waiter->connection, query, waiter->answer_deadline_ms, &result);
    bool is_due = outcome != ARRIVED;
    struct holder_list holders = result.who ? result.who->processes : (struct holder_list){0};
    watch_jobs(alarms, holders);
    if (is_due) {
        waiter_disconnect(waiter, outcome);
    } else if (!result.stuck) {
        struct sharing sharing = {&result.state, holders, .claims.waiting = waiting};
        sharing_update(&arena, &sharing);
        array_each (other, waiting)
            other->responsive = text_equal(other->id, waiter->file.id) ? YES : UNKNOWN;
        array_each (other, waiting) {
            if (!queue_may_start(&sharing, other))
                continue;
            if (text_equal(other->id, waiter->file.id))
                is_due = true;
            else
                claims_wake(other);
        }
    }
    arena_free(&arena);
    return is_due;
}

/* An attempt that has just failed is not made again at once. */
static bool watch(struct waiter *waiter, struct claim_list waiting, bool has_just_attempted)
{
    int64_t reread_ms = steady_clock_ms() + REREAD_MS;
    int pause_ms = FIRST_LOOK_MS;
    struct alarms alarms = {0};
    enum waking waking = PAUSE_ENDED;
    while (waking == PAUSE_ENDED && steady_clock_ms() < reread_ms) {
        bool is_due = look(waiter, waiting, &alarms);
        pause_ms = alarms.job_has_ended ? FIRST_LOOK_MS : pause_ms;
        if (!waiter->connection || (is_due && !has_just_attempted))
            waking = MUST_ATTEMPT;
        else
            waking = pause_for(waiter, is_due ? LONGEST_LOOK_MS / 4 : pause_ms, &alarms);
        pause_ms = doubled(pause_ms, LONGEST_LOOK_MS);
        has_just_attempted = false;
    }
    /* Reading hundreds of files takes a while, and the next to start is usually known already. */
    if (waking == WOKEN && look(waiter, waiting, &alarms))
        waking = MUST_ATTEMPT;
    watch_jobs(&alarms, (struct holder_list){0});
    return waking != MUST_ATTEMPT;
}

void waiter_sleep(struct waiter *waiter)
{
    for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
        struct arena arena = {0};
        struct claims claims = {0};
        claims_read_waiting(&arena, &claims);
        struct claim *found = array_find(claims.waiting, id, waiter->file.id);
        struct claim own = found ? *found : (struct claim){0};
        const struct claim *previous = found ? find_previous(claims.waiting, &own) : NULL;
        if (!found) {
            pause_for(waiter, LONGEST_LOOK_MS, &(struct alarms){0});
            goes_on = false;
        } else if (previous) {
            struct claim followed = *previous;
            /* The watcher must learn of this one, or that it can use other devices now. */
            if (!waiter->is_announced)
                claims_wake_watchers(claims.waiting, own.stream);
            waiter->is_announced = true;
            goes_on = follow(waiter, followed);
        } else {
            goes_on = watch(waiter, claims.waiting, is_first);
        }
        arena_free(&arena);
    }
    renew(waiter, 0);
}

/* The daemon */

static bool was_upgraded(const struct waiter *waiter)
{
    struct stat status;
    return waiter->program && stat(waiter->program, &status) == 0 &&
           status.st_ino != waiter->program_status.st_ino;
}

static void become_new_release(struct waiter *waiter)
{
    const struct arguments *arguments = waiter->arguments;
    struct arena *arena = arguments->arena;
    struct texts words = {0};
    *array_add(arena, &words) = waiter->program;
    *array_add(arena, &words) = arguments->command->name;
    for (const struct given_flag *flag = arguments->flags; flag->name; flag++)
        *array_add(arena, &words) =
            *flag->value ? arena_printf(arena, "%s=%s", flag->name, flag->value) : flag->name;
    *array_add(arena, &words) = "--";
    for (int i = 0; i <= arguments->operand_count; i++)
        *array_add(arena, &words) = arguments->operands[i];
    setenv(SINCE_VARIABLE, arena_printf(arena, "%" PRId64, waiter->since), true);
    claim_withdraw(&waiter->file);
    execv(waiter->program, (char *const *)words.items);
}

void waiter_disconnect(struct waiter *waiter, enum outcome why)
{
    if (why == OTHER_PROTOCOL && was_upgraded(waiter))
        become_new_release(waiter);
    if (why == OTHER_PROTOCOL)
        connection_fail(waiter->connection, why);
    connection_close(waiter->connection);
    waiter->connection = NULL;
}

/* It does not renew its place meanwhile, so it holds up nobody whose daemon works. */
void waiter_reconnect(struct waiter *waiter)
{
    const char *socket = flag_text(waiter->arguments, "--socket");
    struct failure failure = {0};
    int64_t left_ms = waiter->deadline_ms - steady_clock_ms();
    if (left_ms <= 0)
        return;
    poll(NULL, 0, left_ms < waiter->retry_ms ? (int)left_ms : waiter->retry_ms);
    waiter->retry_ms = doubled(waiter->retry_ms, LONGEST_RETRY_MS);
    if (waiter->is_systems || flag_given(waiter->arguments, "--no-start"))
        waiter->connection = locate_running(socket, &failure);
    else
        waiter->connection = locate_or_start(socket, &failure);
    free(failure.message);

    /* After a long absence, those ahead need time to notice too that the daemon is back. */
    if (waiter->connection && waiter->file.path && wall_clock_ms() > waiter->responsive_until) {
        renew(waiter, LONGEST_RETRY_MS);
        poll(NULL, 0, LONGEST_RETRY_MS);
    }
}

void waiter_leave(struct waiter *waiter, struct claim_list waiting)
{
    bool had_place = waiter->file.path;
    array_remove_if(other, waiting, text_equal(other->id, waiter->file.id));
    claim_withdraw(&waiter->file);
    if (had_place)
        claims_wake_watchers(waiting, NULL);
    connection_close(waiter->connection);
    free(waiter->program);
}
