#include "daemon/sources/replay.h"

#include "base/files.h"
#include "daemon/capture/bug_report.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FACTS_PER_TURN 64 /* so that clients are served between them */

/* A report's limit is the lower one, so the rest is read only if the start is not a report's. */
static bool read_file(struct replay *replay, const char *path)
{
    struct buffer *text = &replay->text;
    buffer_add_text(text, "");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = file_read_rest(fd, BUG_REPORT_LIMIT_MIB * MIB, text);
    bool may_go_on = !whole && errno == EFBIG;
    int error = errno;
    replay->is_report = (whole || may_go_on) && bug_report_starts(text->data, text->length);
    if (may_go_on && !replay->is_report) {
        whole = file_read_rest(fd, RECORDING_LIMIT_MIB * MIB, text);
        error = errno;
    }
    close(fd);
    errno = error;
    return whole || replay->is_report;
}

char *replay_load(struct replay *replay, const char *path)
{
    char *error = NULL;
    if (!read_file(replay, path))
        error = errno == EFBIG
                    ? xasprintf("%s is larger than %d MiB, the most that a recording may be", path,
                                RECORDING_LIMIT_MIB)
                    : xasprintf("cannot read %s: %s", path, strerror(errno));
    else if (replay->is_report)
        replay->core = bug_report_replay(replay->text.data, replay->text.length, path, &error);
    else
        error = recording_fault(replay->text.data, replay->text.length, path);
    return error;
}

struct core *replay_take_core(struct replay *replay)
{
    struct core *core = replay->core;
    replay->core = NULL;
    return core;
}

static int64_t wait_ms(const struct replay *replay)
{
    return replay->started_ms + (int64_t)replay->next->at.value - steady_clock_ms();
}

static void play(uv_timer_t *timer)
{
    struct replay *replay = timer->data;
    struct arena arena = replay->arena;
    struct facts facts = {0};
    while (replay->next && wait_ms(replay) <= 0 && facts.count < FACTS_PER_TURN) {
        *array_add(&arena, &facts) = replay->next->fact;
        replay->next = recording_next(&replay->reader, &arena);
    }
    replay->arena = (struct arena){0};
    replay->next = COPY(&replay->arena, recorded, replay->next);
    replay->played(replay->context, facts);
    arena_free(&arena);
    if (!replay->next)
        return;

    /* A timer of 0 would run again before any client does. */
    int64_t delay_ms = wait_ms(replay);
    uv_timer_start(timer, play, delay_ms > 1 ? (uint64_t)delay_ms : 1, 0);
}

void replay_start(struct replay *replay, uv_loop_t *loop)
{
    if (!replay->is_report) {
        replay->reader = recording_open(replay->text.data, replay->text.length);
        replay->next = recording_next(&replay->reader, &replay->arena);
        replay->started_ms = steady_clock_ms() - (int64_t)replay->next->at.value;
    }
    uv_timer_init(loop, &replay->timer);
    replay->timer.data = replay;
    uv_timer_start(&replay->timer, play, 0, 0);
}

void replay_stop(struct replay *replay)
{
    uv_close((uv_handle_t *)&replay->timer, NULL);
}

void replay_free(struct replay *replay)
{
    if (replay->core)
        core_destroy(replay->core);
    arena_free(&replay->arena);
    buffer_free(&replay->text);
}
