#include "client/glance/glance.h"

#include "client/connection/query.h"
#include "client/render/brief.h"
#include "client/terminal/output.h"
#include "client/terminal/units.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ROW_COLUMNS 60
#define INDENT 3
#define REASONS_SHOWN 4
#define RENEWAL_MS (2 * SECOND_MS)
#define SLOW_RENEWAL_MS (10 * SECOND_MS) /* for a card that is expected to be awake */

static const char *printable(struct glance *glance, const char *text)
{
    return arena_adopt(&glance->arena, text_to_printable(text));
}

/* One row for each line of the wrapped text. */
PRINTF(4, 5)
static void add_rows(struct glance *glance, enum row_kind kind, int depth, const char *format, ...)
{
    struct arena *arena = &glance->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *rest = printable(glance, arena_adopt(arena, xvasprintf(format, arguments)));
    va_end(arguments);
    do {
        size_t length = text_line_length(rest, ROW_COLUMNS);
        const char *line = arena_printf(arena, "%*s%.*s", depth * INDENT, "", (int)length, rest);
        *array_add(arena, &glance->rows) = (struct row){kind, .text = line};
        rest += length + strspn(rest + length, " ");
    } while (*rest);
}

static void add_class(struct glance *glance, const char *prefix, const char *word)
{
    const char *class = arena_printf(&glance->arena, "%s%s", prefix, word ? word : "unknown");
    if (!texts_contain(glance->classes, class))
        *array_add(&glance->arena, &glance->classes) = class;
}

/* A date and a time stay true without being renewed, unlike an age. */
static const char *since_words(struct arena *arena, int64_t since_ms)
{
    char words[40];
    struct tm local;
    time_t seconds = since_ms / SECOND_MS;
    bool is_known = since_ms && localtime_r(&seconds, &local) &&
                    strftime(words, sizeof words, " since %b %d, %H:%M", &local);
    return is_known ? arena_text(arena, words) : "";
}

/* Whether it is one of the user's own programs, which could run on the integrated GPU instead. */
static bool could_be_pinned(const struct sleep_evidence *evidence, const struct gpu *gpu,
                            const struct reason *reason)
{
    const struct process *process = reason->code == REASON_PROCESS ? reason->process : NULL;
    const struct holder *holder =
        process ? holders_find(evidence->holders.processes, process->pid) : NULL;
    return holder && holder->name && !holder->role && number_or(holder->uid, -1) == getuid() &&
           is_dual_gpu_laptop(&evidence->state) && !gpu->active && !evidence->state.replay;
}

static void add_suspects(struct glance *glance, struct holder_list holders, const char *id)
{
    size_t shown = 0;
    array_each (holder, holders)
        if (text_equal(holder->gpu, id) && holder->name && !role_is_desktop(holder->role) &&
            shown++ < REASONS_SHOWN)
            add_rows(glance, ROW_FACT, 1, "held by %s", holder->name);
}

static void add_reason(struct glance *glance, const struct sleep_evidence *evidence,
                       const struct gpu *gpu, const struct reason *reason)
{
    bool is_likely = !reason->certain && reason->code != REASON_UNKNOWN;
    add_rows(glance, ROW_FACT, 1, "%s%s", is_likely ? "likely: " : "", reason->summary);
    if (reason->code == REASON_UNKNOWN)
        add_suspects(glance, evidence->holders.processes, gpu->id);
    if (reason->advice && !text_equal(reason->advice, NO_CURE_NEEDED))
        add_rows(glance, ROW_DETAIL, 2, "%s", reason->advice);
    bool offers_pin = could_be_pinned(evidence, gpu, reason);
    bool command_pins = offers_pin && text_starts_with(reason->command, "whichgpu pin ");
    if (reason->command)
        add_rows(glance, command_pins ? ROW_TO_TYPE : ROW_DETAIL, 2, "%s", reason->command);
    if (offers_pin) {
        add_rows(glance, ROW_PIN, 2, "Keep it on the integrated GPU");
        glance->rows.items[glance->rows.count - 1].program =
            arena_text(&glance->arena, reason->process->name);
    }
}

static void add_gpu(struct glance *glance, const struct sleep_evidence *evidence,
                    const struct gpu *gpu, const struct explanation *why)
{
    const char *since = since_words(&glance->arena, why->since);
    *array_add(&glance->arena, &glance->rows) = (struct row){ROW_SEPARATOR, .text = ""};
    add_rows(glance, ROW_FACT, 0, "%s", gpu->name);
    if (gpu->health == HEALTH_FAILED) {
        add_rows(glance, ROW_FACT, 1, "failed: %s", or_unknown(gpu->health_reason));
        add_rows(glance, ROW_DETAIL, 2, "'whichgpu doctor' says what to do.");
        return;
    }
    if (gpu->state)
        add_rows(glance, ROW_FACT, 1, "%s%s", KEYWORD(gpu_state, gpu->state), since);
    if (why->note && gpu->state != STATE_ASLEEP)
        add_rows(glance, ROW_DETAIL, 1, "%s", why->note);
    for (size_t i = 0; i < why->reasons.count && i < REASONS_SHOWN; i++)
        add_reason(glance, evidence, gpu, &why->reasons.items[i]);
    if (why->reasons.count > REASONS_SHOWN)
        add_rows(glance, ROW_DETAIL, 1, "'whichgpu why' has more reasons.");
}

static enum sign sign_of(const struct gpu *gpu, const struct first_reason *reason)
{
    if (gpu->health == HEALTH_FAILED)
        return SIGN_FAILED;
    if (!kind_is_discrete(gpu->kind) || gpu->state == STATE_OFF)
        return SIGN_OFF;
    if (gpu->state != STATE_AWAKE)
        return gpu->state == STATE_ASLEEP ? SIGN_ASLEEP : SIGN_UNKNOWN;
    bool drives = reason->code == REASON_DISPLAY && reason->certain == YES;
    return drives || (gpu->active && gpu->displays.count) ? SIGN_DISPLAY : SIGN_AWAKE;
}

static void note_awake_card(struct glance *glance, const struct state *state, const struct gpu *gpu,
                            enum reason_code code)
{
    if (state->mode == MODE_HYBRID)
        add_class(glance, "", "awake");
    if (code)
        add_class(glance, "reason-", KEYWORD(reason_code, code));
    if (glance->renewal_ms != RENEWAL_MS)
        glance->renewal_ms =
            gpu->active || state->mode != MODE_HYBRID ? SLOW_RENEWAL_MS : RENEWAL_MS;
}

/* Gives what a prompt would be told of it. */
static struct gpu_brief look_at(struct glance *glance, const struct sleep_evidence *evidence,
                                const struct gpu *gpu, bool knows_holders)
{
    bool is_card = kind_is_discrete(gpu->kind);
    bool is_awake = gpu->state == STATE_AWAKE;
    struct explanation why = explain_gpu(&glance->arena, evidence, gpu);
    if (!is_card || (is_awake && !knows_holders))
        why.reasons.count = 0;
    struct gpu_brief brief = {gpu->id, gpu->name, gpu->kind, gpu->active, .state = gpu->state};
    if (is_awake && why.reasons.count)
        brief.reason = first_reason_of(why.reasons.items);

    enum sign sign = sign_of(gpu, &brief.reason);
    glance->sign = sign > glance->sign ? sign : glance->sign;
    if (is_card || !gpu->active || sign == SIGN_FAILED)
        add_gpu(glance, evidence, gpu, &why);
    if (is_card)
        add_class(glance, "dgpu-", KEYWORD(gpu_state, gpu->state));
    if (is_card && is_awake)
        note_awake_card(glance, &evidence->state, gpu, brief.reason.code);
    if (sign == SIGN_FAILED) {
        add_class(glance, "", "failed");
        glance->text = arena_printf(&glance->arena, "%s failed", kind_abbreviation(gpu->kind));
    }
    return brief;
}

static void add_machine(struct glance *glance, const struct state *state)
{
    const struct gpu *gpu = state_gpu(state, state->active);
    struct active active = {.mode = state->mode, state->reason, state->replay, state->late};
    add_class(glance, "", KEYWORD(mode, state->mode));
    glance->text = gpu ? kind_abbreviation(gpu->kind) : "no GPU";
    if (gpu) {
        active.gpu = *gpu;
        glance->active = COPY(&glance->arena, active, &active);
    }
    add_rows(glance, ROW_FACT, 0, "Active: %s", gpu ? gpu->name : "no GPU");
    add_rows(glance, ROW_DETAIL, 1, "%s mode%s%s", glance->classes.items[0],
             state->power.source == SOURCE_BATTERY ? ", on battery" : "",
             state->replay ? " (a replay)" : "");
    if (state->late)
        add_rows(glance, ROW_FACT, 1, "Out of date%s: %s",
                 since_words(&glance->arena, state->late->since), state->late->reason);
}

struct glance *glance_of(const struct query_result *result)
{
    struct glance *glance = xcalloc(1, sizeof *glance);
    struct sleep_evidence evidence = sleep_evidence_of(result);
    add_machine(glance, &evidence.state);

    struct gpu_briefs briefs = {0};
    array_each (gpu, evidence.state.gpus) {
        struct gpu_brief brief = look_at(glance, &evidence, gpu, result->who != NULL);
        *array_add(&glance->arena, &briefs) = brief;
    }
    const struct gpu_brief *card = brief_choose(briefs, (struct gpus){0});
    if (glance->sign != SIGN_FAILED && card && card->state == STATE_AWAKE)
        glance->text = printable(glance, brief_words(&glance->arena, briefs, card));
    /* No event says when scans work again. */
    if (evidence.state.late && glance->sign != SIGN_FAILED) {
        glance->sign = SIGN_UNKNOWN;
        glance->renewal_ms = SLOW_RENEWAL_MS;
    }
    return glance;
}

struct glance *glance_offline(const char *problem)
{
    struct glance *glance = xcalloc(1, sizeof *glance);
    glance->sign = SIGN_UNKNOWN;
    glance->text = "GPU?";
    add_class(glance, "", "offline");
    add_rows(glance, ROW_FACT, 0, "%s", problem ? problem : "whichgpud is not running");
    if (!problem)
        add_rows(glance, ROW_START_DAEMON, 0, "Start it");
    return glance;
}

void glance_free(struct glance *glance)
{
    if (glance)
        arena_free(&glance->arena);
    free(glance);
}
