#include "reasons/inquiry.h"

#include "base/buffer.h"
#include "protocol/times.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* From the start of a suspend until a scan has seen its end. */
#define NOTICING_MS (5 * SECOND_MS)

static struct reason *latest(struct inquiry *inquiry)
{
    return &inquiry->result.reasons.items[inquiry->result.reasons.count - 1];
}

void reason_add(struct inquiry *inquiry, enum reason_code code, const struct process *process,
                const char *format, ...)
{
    struct arena *arena = inquiry->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *summary = arena_adopt(arena, xvasprintf(format, arguments));
    va_end(arguments);

    char *message = arena_printf(arena, "%s.", summary);
    if (!process) /* a program's name keeps its spelling */
        *message = (char)toupper((unsigned char)*message);
    *array_add(arena, &inquiry->result.reasons) =
        (struct reason){code,
                        summary,
                        message,
                        .process = COPY(arena, process, process),
                        .subject = process ? process->name : NULL,
                        .certain = true};
}

void reason_doubt(struct inquiry *inquiry)
{
    struct reason *reason = latest(inquiry);
    if (reason->certain && reason->code != REASON_UNKNOWN)
        reason_say(inquiry, "That is the likely cause.");
    reason->certain = false;
}

void reason_set_subject(struct inquiry *inquiry, const char *name)
{
    latest(inquiry)->subject = name;
}

/* Takes `sentence`, which is from malloc. */
static void append(struct arena *arena, const char **text, char *sentence)
{
    sentence = arena_adopt(arena, sentence);
    *text = *text ? arena_printf(arena, "%s %s", *text, sentence) : sentence;
}

void reason_say(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(inquiry->arena, &latest(inquiry)->message, xvasprintf(format, arguments));
    va_end(arguments);
}

void reason_advise(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(inquiry->arena, &latest(inquiry)->advice, xvasprintf(format, arguments));
    va_end(arguments);
}

/* Root may have no sudo. */
void reason_set_command(struct inquiry *inquiry, const char *command)
{
    const char *sudo = inquiry->evidence->is_root ? strstr(command, "sudo ") : NULL;
    latest(inquiry)->command = sudo ? arena_printf(inquiry->arena, "%.*s%s", (int)(sudo - command),
                                                   command, sudo + strlen("sudo "))
                                    : command;
}

const char *process_words(struct arena *arena, struct process process)
{
    return arena_printf(arena, "%s (pid %" PRId64 ")", process.name ? process.name : "a process",
                        process.pid);
}

const char *list_words(struct arena *arena, struct texts names)
{
    struct buffer text = {0};
    for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
        buffer_printf(&text, "%s%s",
                      !i                    ? ""
                      : i + 1 < names.count ? ", "
                                            : " and ",
                      names.items[i]);
    if (names.count > NAMES_SHOWN)
        buffer_printf(&text, " and %zu more", names.count - NAMES_SHOWN);
    return arena_adopt(arena, buffer_finish(&text));
}

bool is_laptop_card(const struct inquiry *inquiry)
{
    /* An iMac also has a built-in display and two GPUs, but no mux. */
    if (is_on_mac(inquiry) && !inquiry->facts->held_awake_when_open && !inquiry->facts->demand)
        return false;
    return inquiry->gpu->kind == KIND_DISCRETE && is_dual_gpu_laptop(&inquiry->evidence->state);
}

bool needs_no_cure(const struct inquiry *inquiry)
{
    return inquiry->gpu->kind == KIND_INTEGRATED ||
           (inquiry->gpu->may_sleep == NO && inquiry->evidence->state.machine != MACHINE_LAPTOP);
}

bool is_on_mac(const struct inquiry *inquiry)
{
    return inquiry->evidence->facts.os == OS_MACOS;
}

bool holds_only_copies(const struct holder *holder)
{
    return holder->role == ROLE_INIT || holder->role == ROLE_SEAT_MANAGER;
}

/* How long a driver waits before it suspends an idle GPU. NVIDIA's checks every five seconds. */
static const struct idle_delay {
    const char *driver;
    int64_t least_ms, most_ms;
} idle_delays[] = {
    {"amdgpu", 5000, 5000}, {"nouveau", 5000, 5000},          {"xe", 1000, 1000},
    {"i915", 10000, 10000}, {"nvidia", 5000, SLEEP_DELAY_MS}, {NULL, 1000, SLEEP_DELAY_MS},
};

static const struct idle_delay *idle_delay_of(const struct gpu *gpu)
{
    const struct idle_delay *delay = idle_delays;
    while (delay->driver && !driver_is(gpu->driver, delay->driver))
        delay++;
    return delay;
}

bool is_recent(const struct inquiry *inquiry, int64_t time)
{
    int64_t delay_ms = idle_delay_of(inquiry->gpu)->most_ms;
    delay_ms += delay_ms < SLEEP_DELAY_MS ? NOTICING_MS : 0;
    return time && inquiry->evidence->now_ms - time < delay_ms;
}

bool is_within_idle_delay(const struct inquiry *inquiry, int64_t time)
{
    return time && inquiry->evidence->now_ms - time < idle_delay_of(inquiry->gpu)->least_ms;
}

const struct use *period_use(const struct inquiry *inquiry, int64_t pid)
{
    array_each (use, inquiry->period->uses)
        if (use->process.pid == pid)
            return use;
    return NULL;
}

bool has_slept_under(const struct inquiry *inquiry, const struct holder *holder)
{
    return holder->since < inquiry->period->since && !period_use(inquiry, holder->pid);
}

bool is_blamed(const struct inquiry *inquiry, int64_t pid)
{
    array_each (reason, inquiry->result.reasons)
        if (reason->process && reason->process->pid == pid)
            return true;
    return false;
}

const char *repetition_words(struct arena *arena, int64_t count, int64_t first_ms, int64_t last_ms)
{
    double period_ms = (double)(last_ms - first_ms) / (double)(count - 1);
    bool in_minutes = period_ms >= 2 * MINUTE_MS;
    return arena_printf(
        arena, "%" PRId64 " times, about every %.*f %s", count, period_ms < SECOND_MS,
        period_ms / (double)(in_minutes ? MINUTE_MS : SECOND_MS), in_minutes ? "min" : "s");
}
