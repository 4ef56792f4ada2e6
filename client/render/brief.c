#include "client/render/brief.h"

#include "base/buffer.h"

const char *kind_abbreviation(enum gpu_kind kind)
{
    return kind == KIND_INTEGRATED ? "iGPU"
           : kind == KIND_DISCRETE ? "dGPU"
           : kind == KIND_EXTERNAL ? "eGPU"
                                   : "GPU";
}

static bool is_explained(const struct first_reason *reason)
{
    return reason->code != REASON_NONE && reason->code != REASON_UNKNOWN;
}

static void add_cause(struct buffer *words, const struct first_reason *reason)
{
    /* A program that has ended is no longer a culprit. */
    bool names_it = reason->subject && reason->code != REASON_SETTLING;
    buffer_add_text(words, names_it ? reason->subject : KEYWORD(reason_code, reason->code));
    if (names_it && reason->certain == NO)
        buffer_add_text(words, "?");
}

static bool has_switched_to(struct gpu_briefs gpus, const struct gpu_brief *gpu)
{
    array_each (other, gpus)
        if (other != gpu && other->kind == KIND_INTEGRATED)
            return gpu->active;
    return false;
}

/* Without printf, whose first use would slow a prompt down. */
const char *brief_words(struct arena *arena, struct gpu_briefs gpus, const struct gpu_brief *gpu)
{
    struct buffer words = {0};
    buffer_add_text(&words, kind_abbreviation(gpu->kind));
    buffer_add_text(&words, has_switched_to(gpus, gpu) ? " (active): " : ": ");
    if (is_explained(&gpu->reason))
        add_cause(&words, &gpu->reason);
    else
        buffer_add_text(&words, "awake");
    return arena_adopt(arena, buffer_finish(&words));
}

static bool outranks(const struct gpu_brief *gpu, const struct gpu_brief *other)
{
    if (!other || gpu->active != other->active)
        return !other || gpu->active;
    return is_explained(&gpu->reason) &&
           (!is_explained(&other->reason) || gpu->reason.code < other->reason.code);
}

const struct gpu_brief *brief_choose(struct gpu_briefs gpus, struct gpus named)
{
    const struct gpu_brief *first = NULL, *awake = NULL;
    array_each (gpu, gpus) {
        if (named.count ? !array_find(named, id, gpu->gpu) : !kind_is_discrete(gpu->kind))
            continue;
        first = first ? first : gpu;
        if (gpu->state == STATE_AWAKE && outranks(gpu, awake))
            awake = gpu;
    }
    return awake ? awake : first;
}
