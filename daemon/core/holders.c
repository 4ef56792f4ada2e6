#include "base/text.h"
#include "daemon/core/internal.h"
#include "protocol/pci.h"

#include <stdlib.h>
#include <string.h>

#define ACTIONS_PER_GPU 32 /* of each kind */
#define ACTION_LIMIT 1024
#define OPENER_LIMIT 64
#define OPENER_MEMORY_MS (5 * MINUTE_MS)
#define SAME_OPEN_MS 150          /* a program opens several files as it starts */
#define RESUME_MS (5 * SECOND_MS) /* from a traced wake until its open is announced */
#define POLLING_COUNT 3

int holders_compare(const void *a, const void *b)
{
    const struct holder *left = a;
    const struct holder *right = b;
    if (left->pid != right->pid)
        return left->pid < right->pid ? -1 : 1;
    return left->gpu && right->gpu ? gpu_id_compare(left->gpu, right->gpu)
                                   : !left->gpu - !right->gpu;
}

const struct holder *holders_search(struct holder_list sorted, const char *gpu_id, int64_t pid)
{
    struct holder key = {gpu_id, .pid = pid};
    return sorted.count ? bsearch(&key, sorted.items, sorted.count, sizeof key, holders_compare)
                        : NULL;
}

static void add_action(struct arena *arena, struct account *account, struct action new)
{
    const struct action *oldest = NULL;
    size_t count = 0;
    array_each (action, account->actions)
        if (action->kind == new.kind && text_equal(action->gpu, new.gpu) && count++ == 0)
            oldest = action;
    if (count == ACTIONS_PER_GPU)
        array_remove_if(action, account->actions, action == oldest);
    if (new.gpu && account->actions.count < ACTION_LIMIT)
        *array_add(arena, &account->actions) = new;
}

/* A starter is unknown if the program ended too soon for it to be read. */
static bool may_have_same_starter(const struct opener *opener, const struct device_open *open)
{
    return !opener->started_by || !open->started_by ||
           text_equal(opener->started_by, open->started_by);
}

static struct opener *find_opener(struct openers openers, const struct device_open *open)
{
    array_each (opener, openers)
        if (text_equal(opener->gpu, open->gpu) && opener->process.pid &&
            process_is_same_program(&opener->process, &open->process) &&
            may_have_same_starter(opener, open))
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

/*
 * A read of an awake GPU is over too soon to see who made it, and so may be a monitor's run. It
 * counts for the program that was seen to read that file, or for the monitor. One that was seen
 * only once does not take over from an unknown one, unless its read began this time awake. A read
 * that wakes the GPU lasts, so if its program is not seen, it is none of those that have been.
 */
static struct opener *find_likeliest(const struct core *core, const struct device_open *open,
                                     const char *file, int64_t at_ms)
{
    const struct awake_time *awake = array_find(core->cache.awake, gpu, open->gpu);
    int64_t waker = file && awake && awake->woken_by ? awake->woken_by->pid : -1;
    struct opener *likeliest = NULL;
    int best = 0;
    array_each (opener, core->account.openers) {
        bool fits = (file ? awake != NULL : opener->role == ROLE_MONITOR) &&
                    at_ms - opener->last <= SLEEP_DELAY_MS;
        if (!text_equal(opener->gpu, open->gpu) || !text_equal(opener->file, file) ||
            (opener->process.pid && !fits))
            continue;
        int rank = opener->process.pid == waker ? 4
                   : !opener->process.pid       ? 2
                   : opener->count > 1          ? 3
                                                : 1;
        if (rank > best || (rank == best && opener->last > likeliest->last)) {
            likeliest = opener;
            best = rank;
        }
    }
    return likeliest;
}

static bool is_same_open(const struct opener *opener, const struct device_open *open, int64_t at_ms)
{
    int64_t apart_ms = opener->traced && !open->traced ? RESUME_MS : SAME_OPEN_MS;
    return opener->process.pid == open->process.pid &&
           (open->held_already || at_ms - opener->last < apart_ms);
}

/* A poller that has been seen twice is likely to have made the earlier, unseen opens too. */
static void take_over_unseen(struct openers *openers, struct opener *poller)
{
    if (!poller->process.pid || poller->count < 2 ||
        !(poller->file || poller->role == ROLE_MONITOR))
        return;
    array_each (unseen, *openers) {
        if (unseen->process.pid || !text_equal(unseen->gpu, poller->gpu) ||
            !text_equal(unseen->file, poller->file) || poller->last - unseen->last > SLEEP_DELAY_MS)
            continue;
        poller->count += unseen->count;
        poller->first = unseen->first < poller->first ? unseen->first : poller->first;
        array_remove_if(each, *openers, each == unseen);
        return;
    }
}

static void note_open(struct core *core, const struct device_open *open)
{
    struct arena *arena = &core->arena;
    struct account *account = &core->account;
    int64_t at_ms = core->now_ms - open->ago_ms;
    if (!open->gpu || open->ago_ms < 0 || open->ago_ms > DAY_MS)
        return;
    const char *file = text_starts_with(open->file, SYSFS_FILE_PREFIX) ? open->file : NULL;
    add_action(arena, account,
               (struct action){open->traced ? ACTION_WOKE : ACTION_OPENED, open->gpu, open->process,
                               open->role == ROLE_MONITOR ? open->started_by : NULL, at_ms, file});
    if (open->traced && !open->process.pid)
        return;

    struct opener *opener = open->process.pid ? find_opener(account->openers, open)
                                              : find_likeliest(core, open, file, at_ms);
    if (!opener) {
        opener = add_opener(arena, &account->openers);
    } else if (!open->process.pid) {
        if (at_ms - opener->last < SAME_OPEN_MS)
            return;
        opener->count++;
        opener->last = at_ms;
        opener->guessed = opener->process.pid;
        return;
    } else if (is_same_open(opener, open, at_ms)) {
        opener->traced &= open->traced;
        opener->file = opener->file ? opener->file : file;
        opener->role = opener->role ? opener->role : open->role;
        return;
    }
    if (!repetition_goes_on(opener->count, opener->first, opener->last, at_ms))
        opener->count = 0;
    *opener =
        (struct opener){.gpu = open->gpu,
                        .process = open->process,
                        .started_by = open->started_by ? open->started_by : opener->started_by,
                        .role = open->role,
                        .count = opener->count + 1,
                        .first = opener->count ? opener->first : at_ms,
                        .last = at_ms,
                        .file = file,
                        .traced = open->traced};
    take_over_unseen(&account->openers, opener);
}

static void note_change(struct arena *arena, struct account *account, enum action_kind kind,
                        const struct holder *holder, int64_t now_ms)
{
    add_action(arena, account,
               (struct action){kind, holder->gpu, holder_process(holder), .at_ms = now_ms});
}

/* Where opens are not announced, a new holder is taken to have opened the GPU just now. */
static void compare_tables(struct arena *arena, struct account *account,
                           const struct holders *before, bool opens_known, int64_t now_ms)
{
    array_each (holder, account->table->processes) {
        const struct holder *old = holders_search(before->processes, holder->gpu, holder->pid);
        if (!old && !opens_known)
            note_change(arena, account, ACTION_OPENED, holder, now_ms);
        if (old && number_or(holder->engine_ms, NAN) > number_or(old->engine_ms, NAN))
            note_change(arena, account, ACTION_USED, holder, now_ms);
    }
    array_each (old, before->processes)
        if (!holders_search(account->table->processes, old->gpu, old->pid) &&
            !role_is_desktop(old->role))
            note_change(arena, account, ACTION_RELEASED, old, now_ms);
}

static bool is_forgotten(const struct opener *opener, int64_t now_ms)
{
    return now_ms - opener->last > OPENER_MEMORY_MS || now_ms < opener->last;
}

void holders_take(struct core *core, const struct holder_update *update)
{
    struct arena *arena = &core->arena;
    struct account *account = &core->account;
    const struct holders *before = account->table;
    struct holders *table = COPY(arena, holders, &update->table);
    table->openers = (struct openers){0};
    table->awake = (struct awake_periods){0};
    table->waking = (struct wake_runs){0};
    if (table->processes.count)
        qsort(table->processes.items, table->processes.count, sizeof(struct holder),
              holders_compare);
    account->table = table;

    array_remove_if(opener, account->openers, is_forgotten(opener, core->now_ms));
    array_each (open, update->opens) {
        note_open(core, open);
        if (!open->role && !text_starts_with(open->file, SYSFS_FILE_PREFIX))
            samples_note_open(core, open, core->now_ms - open->ago_ms);
    }
    if (before)
        compare_tables(arena, account, before, update->opens.known, core->now_ms);
}

int64_t actions_last_ms(struct actions actions, uint32_t kinds, const char *gpu_id, int64_t pid)
{
    int64_t last_ms = 0;
    array_each (action, actions)
        if (action->process.pid == pid && kinds & BIT(action->kind) && action->at_ms > last_ms &&
            text_equal(action->gpu, gpu_id))
            last_ms = action->at_ms;
    return last_ms;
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

static bool is_polling(const struct holders *holders, const struct opener *opener, int64_t now_ms)
{
    return opener->count - count_lasting_opens(holders, opener) >= POLLING_COUNT &&
           repetition_goes_on(opener->count, opener->first, opener->last, now_ms);
}

struct openers openers_now(struct arena *arena, const struct account *account, int64_t now_ms)
{
    struct openers openers = {0};
    array_each (opener, account->openers) {
        if (is_forgotten(opener, now_ms))
            continue;
        struct opener *shown = array_add(arena, &openers);
        *shown = *COPY(arena, opener, opener);
        shown->polling = is_polling(account->table, opener, now_ms);
    }
    return openers;
}
