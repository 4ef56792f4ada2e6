#include "daemon/core/activity.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define ACTIONS_PER_GPU 32 /* of each kind */
#define ACTION_LIMIT 1024
#define OPENER_LIMIT 64
#define OPENER_MEMORY_MS (5 * MINUTE_MS)
#define SAME_OPEN_MS 150 /* a program opens several files as it starts */
#define POLLING_COUNT 3
#define POLLING_GRACE_MS (5 * SECOND_MS)

void activity_move(struct arena *arena, struct activity *activity)
{
    struct activity old = *activity;
    *activity = (struct activity){.holders = COPY(arena, holders, old.holders)};
    array_each (action, old.actions)
        *array_add(arena, &activity->actions) = (struct action){
            action->kind, arena_text(arena, action->gpu), *COPY(arena, process, &action->process),
            arena_text(arena, action->started_by), action->at_ms};
    array_each (opener, old.openers)
        *array_add(arena, &activity->openers) = *COPY(arena, opener, opener);
}

static int compare_holders(const void *a, const void *b)
{
    const struct holder *left = a;
    const struct holder *right = b;
    if (left->pid != right->pid)
        return left->pid < right->pid ? -1 : 1;
    return strcmp(left->gpu ? left->gpu : "", right->gpu ? right->gpu : "");
}

static const struct holder *find_holder(const struct holders *holders, const struct holder *key)
{
    if (!holders || !holders->processes.count)
        return NULL;
    return bsearch(key, holders->processes.items, holders->processes.count, sizeof *key,
                   compare_holders);
}

const struct holder *activity_holder(const struct activity *activity, const char *gpu_id,
                                     int64_t pid)
{
    return find_holder(activity->holders, &(struct holder){.gpu = gpu_id, .pid = pid});
}

static void add_action(struct arena *arena, struct activity *activity, struct action new)
{
    const struct action *oldest = NULL;
    size_t count = 0;
    array_each (action, activity->actions)
        if (action->kind == new.kind && text_equal(action->gpu, new.gpu) && count++ == 0)
            oldest = action;
    if (count == ACTIONS_PER_GPU)
        array_remove_if(action, activity->actions, action == oldest);
    if (new.gpu && activity->actions.count < ACTION_LIMIT)
        *array_add(arena, &activity->actions) = new;
}

static struct opener *find_opener(struct openers openers, const struct device_open *open)
{
    array_each (opener, openers)
        if (text_equal(opener->gpu, open->gpu) &&
            text_equal(opener->process.name, open->process.name) &&
            number_or(opener->process.uid, -1) == number_or(open->process.uid, -1))
            return opener;
    return NULL;
}

/* When the list is full, the opener that has been quiet for longest makes room. */
static struct opener *add_opener(struct arena *arena, struct openers *openers)
{
    if (openers->count < OPENER_LIMIT)
        return array_add(arena, openers);
    struct opener *quietest = openers->items;
    array_each (opener, *openers)
        if (opener->last < quietest->last)
            quietest = opener;
    *quietest = (struct opener){0};
    return quietest;
}

static void note_open(struct arena *arena, struct activity *activity,
                      const struct device_open *open, int64_t now_ms)
{
    int64_t at_ms = now_ms - open->ago_ms;
    if (!open->gpu || open->ago_ms < 0 || open->ago_ms > DAY_MS)
        return;
    add_action(arena, activity,
               (struct action){ACTION_OPENED, open->gpu, open->process,
                               open->role == ROLE_MONITOR ? open->started_by : NULL, at_ms});

    struct opener *opener = find_opener(activity->openers, open);
    if (!opener)
        opener = add_opener(arena, &activity->openers);
    else if (opener->process.pid == open->process.pid &&
             (open->held_already || at_ms - opener->last < SAME_OPEN_MS))
        return;
    *opener = (struct opener){.gpu = open->gpu,
                              .process = open->process,
                              .started_by = open->started_by,
                              .role = open->role,
                              .count = opener->count + 1,
                              .first = opener->count ? opener->first : at_ms,
                              .last = at_ms};
}

static void note_change(struct arena *arena, struct activity *activity, enum action_kind kind,
                        const struct holder *holder, int64_t now_ms)
{
    add_action(arena, activity,
               (struct action){kind, holder->gpu, holder_process(holder), .at_ms = now_ms});
}

/* Where opens are not announced, a new holder is taken to have opened the GPU just now. */
static void compare_tables(struct arena *arena, struct activity *activity,
                           const struct holders *before, bool opens_known, int64_t now_ms)
{
    array_each (holder, activity->holders->processes) {
        const struct holder *old = find_holder(before, holder);
        if (!old && !opens_known)
            note_change(arena, activity, ACTION_OPENED, holder, now_ms);
        if (old && number_or(holder->engine_ms, NAN) > number_or(old->engine_ms, NAN))
            note_change(arena, activity, ACTION_USED, holder, now_ms);
    }
    array_each (old, before->processes)
        if (!find_holder(activity->holders, old) && !role_is_desktop(old->role))
            note_change(arena, activity, ACTION_RELEASED, old, now_ms);
}

static bool is_forgotten(const struct opener *opener, int64_t now_ms)
{
    return now_ms - opener->last > OPENER_MEMORY_MS || now_ms < opener->last;
}

void activity_take(struct arena *arena, struct activity *activity, const struct holder_update *fact,
                   int64_t now_ms)
{
    const struct holders *before = activity->holders;
    struct holders *table = COPY(arena, holders, &fact->table);
    table->openers = (struct openers){0};
    table->awake = (struct awake_periods){0};
    if (table->processes.count)
        qsort(table->processes.items, table->processes.count, sizeof(struct holder),
              compare_holders);
    activity->holders = table;

    array_remove_if(opener, activity->openers, is_forgotten(opener, now_ms));
    array_each (open, fact->opens)
        note_open(arena, activity, open, now_ms);
    if (before)
        compare_tables(arena, activity, before, fact->opens.known, now_ms);
}

void activity_forget(struct activity *activity, const char *gpu_id)
{
    array_remove_if(action, activity->actions, text_equal(action->gpu, gpu_id));
}

static bool has_action(const struct activity *activity, uint32_t kinds, const char *gpu_id,
                       int64_t pid, int64_t since_ms)
{
    array_each (action, activity->actions)
        if (action->process.pid == pid && kinds & BIT(action->kind) && action->at_ms >= since_ms &&
            text_equal(action->gpu, gpu_id))
            return true;
    return false;
}

bool activity_involves(const struct activity *activity, const char *gpu_id, int64_t pid,
                       int64_t since_ms)
{
    return has_action(activity, BIT(ACTION_OPENED) | BIT(ACTION_USED), gpu_id, pid, since_ms);
}

bool activity_has_released(const struct activity *activity, const char *gpu_id, int64_t pid,
                           int64_t since_ms)
{
    return has_action(activity, BIT(ACTION_RELEASED), gpu_id, pid, since_ms) &&
           !activity_holder(activity, gpu_id, pid);
}

/* A browser's processes share a name. They each open the GPU once, and keep it. */
static int64_t count_lasting_opens(const struct holders *holders, const struct opener *opener)
{
    int64_t count = 0;
    array_each (holder, holders->processes)
        count +=
            holder->pid != opener->process.pid && holder->since >= opener->first - SAME_OPEN_MS &&
            text_equal(holder->gpu, opener->gpu) && text_equal(holder->name, opener->process.name);
    return count;
}

/* A poller has stopped once two of its usual periods have passed without an open. */
static bool is_polling(const struct holders *holders, const struct opener *opener, int64_t now_ms)
{
    if (opener->count - count_lasting_opens(holders, opener) < POLLING_COUNT)
        return false;
    int64_t period_ms = (opener->last - opener->first) / (opener->count - 1);
    return now_ms - opener->last <= 2 * period_ms + POLLING_GRACE_MS;
}

struct openers activity_openers(struct arena *arena, const struct activity *activity,
                                int64_t now_ms)
{
    struct openers openers = {0};
    array_each (opener, activity->openers) {
        if (is_forgotten(opener, now_ms))
            continue;
        struct opener *shown = array_add(arena, &openers);
        *shown = *COPY(arena, opener, opener);
        shown->polling = is_polling(activity->holders, opener, now_ms);
    }
    return openers;
}
