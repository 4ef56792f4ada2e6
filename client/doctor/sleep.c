/* A laptop's second GPU that drains the battery. The reasons are those of `whichgpu why`. */
#include "client/doctor/rules.h"

#include "protocol/times.h"

#define REASONS_SHOWN 5

static bool has_external_display(const struct explanation *explanation, const struct gpu *gpu)
{
    array_each (display, gpu->displays)
        if (!display->builtin)
            return explanation_has(explanation, REASON_DISPLAY);
    return false;
}

/* A card that has slept before and is awake for no visible reason may have only just woken. */
static bool may_sleep_soon(const struct check *check, const struct explanation *explanation)
{
    const struct sleep_evidence *evidence = &check->evidence->sleep;
    bool held = array_find(evidence->holders.processes, gpu, check->gpu->id) != NULL;
    double awake_ms = explanation->since
                          ? (double)(evidence->now_ms - explanation->since)
                          : number_or(check->evidence->status.uptime_seconds, 0) * SECOND_MS;
    enum reason_code code = explanation->reasons.items->code;
    if (code == REASON_FIRMWARE || code == REASON_SETTLING)
        return true;
    return code == REASON_UNKNOWN && check->gpu->can_sleep && check->gpu->busy != YES &&
           awake_ms < MINUTE_MS && !(held && check->state->power.source == SOURCE_BATTERY);
}

/* Its owner chose to have it awake, with a monitor or with the graphics mode. */
static bool is_wanted(const struct check *check, const struct explanation *explanation)
{
    if (has_external_display(explanation, check->gpu))
        return true;
    if (explanation_has(explanation, REASON_MUX))
        return check->state->power.source != SOURCE_BATTERY;
    return check->gpu->active && !explanation_has(explanation, REASON_PROCESS);
}

/* Whether it will stay awake however long its owner waits. */
static bool is_pinned(const struct check *check, const struct explanation *explanation)
{
    array_each (reason, explanation->reasons)
        if (reason->code >= REASON_POLLING && reason->code <= REASON_NO_DRIVER)
            return check->gpu->state == STATE_AWAKE;
    return !check->gpu->can_sleep && !check->gpu->active &&
           !explanation_has(explanation, REASON_UNSUPPORTED);
}

static void add_reasons(struct check *check, struct reasons reasons)
{
    for (size_t i = 0; i < reasons.count && i < REASONS_SHOWN; i++) {
        const struct reason *reason = &reasons.items[i];
        say(check, "%s", reason->message);
        if (!text_contains(check->finding.advice, reason->advice))
            advise(check, "%s", reason->advice);
        if (reason->command && reason->code != REASON_UNKNOWN &&
            (reason->process || can_change_host(check)))
            add_command(check, reason->command);
    }
    if (reasons.count > REASONS_SHOWN)
        say(check, "'whichgpu why' gives %zu more reasons.", reasons.count - REASONS_SHOWN);
}

/* Between two wakes, or in one that is about to end. Starting a program often is no fault. */
static void keeps_waking(struct check *check)
{
    struct reasons reasons = waking_reasons(check->arena, &check->evidence->sleep, check->gpu);
    if (!reasons.count)
        return;
    if (check->state->power.source != SOURCE_BATTERY || reasons.items->code == REASON_PROCESS)
        check->finding.severity = SEVERITY_NOTE;
    say(check, "It is woken again and again, which costs battery.");
    add_reasons(check, reasons);
}

void never_sleeps(struct check *check)
{
    const struct gpu *gpu = check->gpu;
    const struct sleep_evidence *evidence = &check->evidence->sleep;
    if (gpu->kind != KIND_DISCRETE || !is_dual_gpu_laptop(check->state) || check->state->late)
        return;
    struct explanation explanation = explain_gpu(check->arena, evidence, gpu);
    if (!explanation.reasons.count || may_sleep_soon(check, &explanation)) {
        keeps_waking(check);
        return;
    }
    bool may_never_be_able =
        gpu->sleep_allowed == UNKNOWN && explanation.reasons.items->code >= REASON_UNSUPPORTED;
    if (may_never_be_able || is_wanted(check, &explanation))
        return;

    bool on_battery = check->state->power.source == SOURCE_BATTERY;
    if (!on_battery || !is_pinned(check, &explanation))
        check->finding.severity = SEVERITY_NOTE;
    say(check, "%s, which costs battery.",
        gpu->state == STATE_AWAKE ? "It is being kept awake" : "It sleeps with its power on");
    add_reasons(check, explanation.reasons);
}
