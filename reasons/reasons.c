/* The order in which reasons are looked for, and their JSON form. */
#include "reasons/inquiry.h"

#include <string.h>

static const struct field reason_fields[] = {
    {ENUM_FIELD(reason, code, reason_code), .presence = REQUIRED},
    {FIELD(reason, message), .presence = REQUIRED},
    {FIELD(reason, fix), .presence = REQUIRED},
    {POINTER_FIELD(reason, process, process)},
    {FIELD(reason, summary), .presence = REQUIRED},
    {FIELD(reason, command)},
    {FIELD(reason, certain)},
};
static const struct schema reason_schema = {STRUCT_SCHEMA(reason, reason_fields)};

static const struct field explanation_fields[] = {
    {FIELD(explanation, gpu), .presence = REQUIRED},
    {FIELD(explanation, name)},
    {ENUM_FIELD(explanation, state, gpu_state)},
    {TIME_FIELD(explanation, since)},
    {ARRAY_FIELD(explanation, reasons, reason), .presence = REQUIRED},
    {FIELD(explanation, note), .presence = OPTIONAL},
    {FIELD(explanation, safe_to_unplug), .presence = OPTIONAL},
    {FIELD(explanation, unplugging), .presence = OPTIONAL},
};
const struct schema explanation_schema = {STRUCT_SCHEMA(explanation, explanation_fields)};

bool is_dual_gpu_laptop(const struct state *state)
{
    array_each (gpu, state->gpus)
        if (gpu->kind == KIND_INTEGRATED)
            return state->machine == MACHINE_LAPTOP;
    return false;
}

struct first_reason first_reason_of(const struct reason *reason)
{
    return (struct first_reason){reason->code, reason->summary, reason->subject, reason->process,
                                 tristate_of(reason->certain)};
}

static bool has_any(const struct explanation *found, uint32_t codes)
{
    array_each (reason, found->reasons)
        if (codes & BIT(reason->code))
            return true;
    return false;
}

bool explanation_has(const struct explanation *explanation, enum reason_code code)
{
    return has_any(explanation, BIT(code));
}

static void find_obstacles(struct inquiry *inquiry)
{
    if (find_inability(inquiry))
        return;
    find_siblings(inquiry);
    find_settings(inquiry);
}

enum occasion {
    ALWAYS,
    IF_IT_SHOULD_SLEEP, /* and could, so that there is something to cure */
    IF_UNUSED,          /* the same, and no display or program has been found to use it */
    IF_NO_CURE_IS_NEEDED,
    AS_LAST_RESORT,
};

static const struct finder {
    void (*find)(struct inquiry *inquiry);
    enum occasion occasion;
} finders[] = {
    {find_mux, ALWAYS},
    {find_displays, ALWAYS},
    {find_users, ALWAYS},
    {find_wakers, IF_IT_SHOULD_SLEEP},
    {find_pollers, IF_IT_SHOULD_SLEEP},
    {find_idle_wakers, IF_UNUSED},
    {find_services, IF_IT_SHOULD_SLEEP},
    {find_obstacles, IF_IT_SHOULD_SLEEP},
    {find_hidden_jobs, ALWAYS},
    {find_usual_state, IF_NO_CURE_IS_NEEDED},
    {find_likely_displays, AS_LAST_RESORT},
    {find_firmware, IF_UNUSED},
    {find_settling, IF_UNUSED},
    {find_likely_holders, AS_LAST_RESORT},
    {find_likely_services, AS_LAST_RESORT},
    {find_environment, IF_IT_SHOULD_SLEEP},
    {admit_unexplained, AS_LAST_RESORT},
};

static bool applies(const struct inquiry *inquiry, enum occasion occasion)
{
    const struct explanation *found = &inquiry->result;
    uint32_t displays = BIT(REASON_MUX) | BIT(REASON_DISPLAY);
    uint32_t programs = BIT(REASON_PROCESS) | BIT(REASON_POLLING) | BIT(REASON_UNKNOWN);
    if (inquiry->only_first && found->reasons.count)
        return false;
    if (occasion != ALWAYS && needs_no_cure(inquiry) != (occasion == IF_NO_CURE_IS_NEEDED))
        return false;
    /* No change of setting would let the GPU that drives the main display sleep. */
    if (occasion == IF_IT_SHOULD_SLEEP)
        return !inquiry->gpu->active || !has_any(found, displays);
    if (occasion == IF_UNUSED)
        return !has_any(found, displays | programs);
    return occasion != AS_LAST_RESORT || !found->reasons.count;
}

static void explain_awake(struct inquiry *inquiry)
{
    for (size_t i = 0; i < COUNT(finders); i++)
        if (applies(inquiry, finders[i].occasion))
            finders[i].find(inquiry);
}

static const char *describe_sleep(const struct inquiry *inquiry)
{
    struct reasons waking = waking_reasons(inquiry->arena, inquiry->evidence, inquiry->gpu);
    if (waking.count)
        return arena_printf(inquiry->arena, "Nothing is using it now, but %s%s",
                            waking.items->summary,
                            waking.items->message + strlen(waking.items->summary));
    return "Nothing is using it. It wakes when a program or a display needs it.";
}

static const char *describe_off(const struct inquiry *inquiry)
{
    const struct switcher *switcher = inquiry->evidence->switcher;
    const char *words = "It is switched off, and does not wake on demand.";
    if (switcher)
        return arena_printf(inquiry->arena, "%s To use it, switch to hybrid mode: %s", words,
                            switcher->to_hybrid);
    return arena_printf(inquiry->arena, "%s To use it, change the graphics mode.", words);
}

static const char *describe_unknown_state(const struct inquiry *inquiry)
{
    if (!inquiry->gpu->health_reason)
        return "The system does not say whether it is awake.";
    return arena_printf(inquiry->arena, "Its state cannot be told: %s. See 'whichgpu doctor'.",
                        inquiry->gpu->health_reason);
}

static struct inquiry begin_inquiry(struct arena *arena, const struct sleep_evidence *evidence,
                                    const struct gpu *gpu)
{
    static const struct gpu_sleep_facts no_facts;
    static const struct awake_period no_period;
    const struct gpu_sleep_facts *facts = array_find(evidence->facts.gpus, gpu, gpu->id);
    const struct awake_period *period = array_find(evidence->holders.awake, gpu, gpu->id);
    struct inquiry inquiry = {
        arena,
        evidence,
        gpu,
        facts ? facts : &no_facts,
        period ? period : &no_period,
        .result = {gpu->id, gpu->name, gpu->state, .since = facts ? facts->since : 0}};
    array_each (holder, evidence->holders.processes)
        if (text_equal(holder->gpu, gpu->id) && holder->pid > 0)
            *array_add(arena, &inquiry.holders) = *holder;
    return inquiry;
}

struct reasons first_reasons(struct arena *arena, const struct sleep_evidence *evidence,
                             const struct gpu *gpu)
{
    struct inquiry inquiry = begin_inquiry(arena, evidence, gpu);
    inquiry.only_first = true;
    explain_awake(&inquiry);
    struct reasons reasons = inquiry.result.reasons;
    bool is_shared = reasons.items->code == REASON_PROCESS && reasons.items->certain;
    reasons.count = is_shared ? reasons.count : 1;
    return reasons;
}

struct reasons waking_reasons(struct arena *arena, const struct sleep_evidence *evidence,
                              const struct gpu *gpu)
{
    struct inquiry inquiry = begin_inquiry(arena, evidence, gpu);
    if (!needs_no_cure(&inquiry)) {
        find_pollers_of_any_wake(&inquiry);
        find_repeated_wakes(&inquiry);
    }
    return inquiry.result.reasons;
}

struct explanation explain_gpu(struct arena *arena, const struct sleep_evidence *evidence,
                               const struct gpu *gpu)
{
    struct inquiry inquiry = begin_inquiry(arena, evidence, gpu);
    if (gpu->state == STATE_AWAKE)
        explain_awake(&inquiry);
    else
        inquiry.result.note = gpu->state == STATE_ASLEEP ? describe_sleep(&inquiry)
                              : gpu->state == STATE_OFF  ? describe_off(&inquiry)
                                                         : describe_unknown_state(&inquiry);
    if (gpu->state == STATE_ASLEEP)
        find_shallow_sleep(&inquiry);
    if (gpu->kind == KIND_EXTERNAL)
        judge_unplugging(&inquiry);

    array_each (reason, inquiry.result.reasons)
        reason->fix = reason->command
                          ? arena_printf(arena, "%s\n%s", reason->advice, reason->command)
                          : reason->advice;
    return inquiry.result;
}
