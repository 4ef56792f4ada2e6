#include "base/text.h"
#include "daemon/core/internal.h"
#include "reasons/reasons.h"

#define CHARGE_LIMIT 48   /* per time awake, which may last for months */
#define OPEN_LEAD_MS 2000 /* an open may come this long before its program is the reason */

static struct charge unexplained(void)
{
    return (struct charge){KEYWORD(reason_code, REASON_UNKNOWN), .code = REASON_UNKNOWN};
}

static bool is_same_cause(const struct charge *a, const struct charge *b)
{
    return text_equal(a->name, b->name) && number_or(a->uid, -1) == number_or(b->uid, -1);
}

static void absorb(struct charges *charges, struct charge *kept, const struct charge *other)
{
    kept->from = other->from < kept->from ? other->from : kept->from;
    kept->to = other->to > kept->to ? other->to : kept->to;
    kept->ms += other->ms;
    array_remove_if(charge, *charges, charge == other);
}

/*
 * Joins two charges of one cause, which blurs only when it was. A gap counts for less as it gets
 * older, since a period mostly begins in the recent past. False if every cause has just one.
 */
static bool join_closest(struct charges *charges, int64_t now_ms)
{
    struct charge *best = NULL, *best_later = NULL;
    double least = 0;
    array_each (charge, *charges) {
        struct charge *later = charge + 1;
        while (later < charges->items + charges->count && !is_same_cause(charge, later))
            later++;
        if (later == charges->items + charges->count)
            continue;
        double blur = (double)(later->to - charge->from) / (double)(now_ms - charge->from + 1);
        if (!best || blur < least) {
            best = charge;
            best_later = later;
            least = blur;
        }
    }
    if (best)
        absorb(charges, best, best_later);
    return best != NULL;
}

static void forget_shortest_name(struct charges charges)
{
    struct charge *shortest = NULL;
    array_each (charge, charges)
        if (charge->code != REASON_UNKNOWN && (!shortest || charge->ms < shortest->ms))
            shortest = charge;
    struct charge nameless = unexplained();
    if (shortest)
        *shortest = (struct charge){nameless.name, nameless.code, .from = shortest->from,
                                    .to = shortest->to, .ms = shortest->ms};
}

static void add_charge(struct arena *arena, struct charges *charges, struct charge new)
{
    array_each (charge, *charges) {
        /* Only a cause that had the time to itself, and still does, is as exact in one piece. */
        bool alone = charge->ms == charge->to - charge->from && new.ms == new.to - new.from;
        if (charge->to == new.from && alone &&is_same_cause(charge, &new)) {
            charge->to = new.to;
            charge->ms += new.ms;
            return;
        }
    }
    *array_add(arena, charges) = new;
    for (int tries = 0; charges->count > CHARGE_LIMIT && tries < 3; tries++)
        if (!join_closest(charges, new.to))
            forget_shortest_name(*charges);
}

static struct charges charge_to(struct arena *arena, const struct awake_time *awake,
                                struct charges causes, int64_t end_ms)
{
    struct charges charges = {.known = true};
    array_extend(arena, &charges, awake->charges);
    int64_t from_ms = awake->current_since;
    int64_t left_ms = from_ms && end_ms > from_ms ? end_ms - from_ms : 0;
    for (size_t i = 0; i < causes.count && left_ms; i++) {
        const struct charge *cause = &causes.items[i];
        int64_t share_ms = left_ms / (int64_t)(causes.count - i);
        left_ms -= share_ms;
        if (share_ms)
            add_charge(
                arena, &charges,
                (struct charge){cause->name, cause->code, cause->uid, from_ms, end_ms, share_ms});
    }
    return charges;
}

static bool is_brief(const struct awake_time *awake, int64_t end_ms)
{
    return end_ms - awake->current_since <= SLEEP_DELAY_MS;
}

static bool is_unexplained(struct charges causes)
{
    return !causes.count || causes.items->code == REASON_UNKNOWN;
}

/* A moment without a reason is the idle delay of the cause before it, or the start of the next. */
static struct charges payers(const struct awake_time *awake, struct charges next, int64_t end_ms)
{
    if (!is_unexplained(awake->current) || !is_brief(awake, end_ms))
        return awake->current;
    return !is_unexplained(awake->previous) ? awake->previous : next.count ? next : awake->current;
}

struct charges charges_until(struct arena *arena, const struct awake_time *awake, int64_t end_ms)
{
    return charge_to(arena, awake, payers(awake, (struct charges){0}, end_ms), end_ms);
}

static bool has_opened_it_since(const struct core *core, const struct awake_time *awake)
{
    array_each (opener, core->account.openers)
        if (text_equal(opener->gpu, awake->gpu) &&
            opener->last >= awake->current_since - OPEN_LEAD_MS &&
            array_find(awake->current, name, opener->process.name))
            return true;
    return false;
}

/* Falling asleep shows that a reason that was only likely, and did nothing, was none. */
struct charges charges_at_sleep(struct core *core, const struct awake_time *awake)
{
    bool is_guess = !awake->current_is_certain && awake->current.count &&
                    awake->current.items->code < REASON_FIRMWARE;
    if (is_guess && !is_unexplained(awake->previous) && is_brief(awake, core->now_ms) &&
        !has_opened_it_since(core, awake))
        return charge_to(&core->arena, awake, awake->previous, core->now_ms);
    return charges_until(&core->arena, awake, core->now_ms);
}

static struct charges causes_of(struct arena *arena, struct reasons reasons)
{
    struct charges causes = {0};
    array_each (reason, reasons) {
        struct charge cause = {reason->subject ? reason->subject
                                               : KEYWORD(reason_code, reason->code),
                               .code = reason->code};
        cause.uid = reason->process ? reason->process->uid : cause.uid;
        if (!array_find(causes, name, cause.name))
            *array_add(arena, &causes) = cause;
    }
    return causes;
}

static bool are_same_causes(struct charges a, struct charges b)
{
    array_each (cause, a) {
        const struct charge *other = array_find(b, name, cause->name);
        if (!other || other->code != cause->code)
            return false;
    }
    return a.count == b.count;
}

static void follow_reasons(struct core *core, struct awake_time *awake, struct reasons reasons)
{
    const struct reason *first = reasons.items;
    struct charges next = causes_of(&core->arena, reasons);
    if (!awake->current_since || first->certain != awake->current_is_certain ||
        !are_same_causes(awake->current, next)) {
        struct charges ended = payers(awake, next, core->now_ms);
        awake->charges = charge_to(&core->arena, awake, ended, core->now_ms);
        awake->previous = awake->current.count ? ended : awake->previous;
        awake->current = next;
        awake->current_since = core->now_ms;
        awake->current_is_certain = first->certain;
    }
    awake->checked_at = core->now_ms;
    struct first_reason kept = first_reason_of(first);
    awake->first_reason = COPY(&core->arena, first_reason, &kept);
}

/* It was in use until this fact, however long ago the one before it came. */
static void note_display(struct core *core, struct awake_time *awake)
{
    const struct charge *cause = awake->current.count ? awake->current.items : NULL;
    if (!cause || cause->code != REASON_DISPLAY)
        return;
    struct other_use *use = arena_new(&core->arena, struct other_use);
    bool is_named = !KEYWORD_FIND(reason_code, cause->name);
    *use = (struct other_use){
        arena_printf(&core->arena, "it drove %s", is_named ? cause->name : "a display"),
        cause->name, .at = core->now_ms};
    awake->other_use = use;
}

void charges_follow(struct core *core)
{
    struct arena *arena = &core->arena;
    const struct account *account = &core->account;
    struct sleep_evidence evidence = {*core->state, .facts = *core_sleep_facts(core, arena),
                                      .now_ms = core->now_ms};
    evidence.holders = account->table ? *account->table : evidence.holders;
    evidence.holders.processes = account->processes;
    evidence.holders.openers = openers_now(arena, account, core->now_ms);
    evidence.holders.waking = wake_runs_now(arena, account, core->now_ms);
    array_each (awake, core->cache.awake) {
        const struct gpu *gpu = state_gpu(core->state, awake->gpu);
        note_display(core, awake);
        struct awake_period period = awake_evidence(arena, awake);
        evidence.holders.awake = (struct awake_periods){&period, .count = 1};
        if (gpu)
            follow_reasons(core, awake, first_reasons(arena, &evidence, gpu));
    }
}

int64_t charges_due_ms(const struct awake_time *awake)
{
    enum reason_code code = awake->current.count ? awake->current.items->code : REASON_NONE;
    bool may_lapse = code == REASON_POLLING || code == REASON_FIRMWARE || code == REASON_SETTLING;
    return may_lapse ? awake->checked_at + JOB_WINDOW_MS : 0;
}
