#include "daemon/linux/holders/search.h"

#include "daemon/linux/failures.h"
#include "protocol/times.h"

#include <stdio.h>
#include <string.h>

#define SLICE_MS 1
#define IDENTIFIED_AT_ONCE 32 /* since that takes a thread */

/* The kernel announces an open just before the process has the descriptor. */
#define FIRST_RETRY_MS 2
#define SETTLE_MS 30

/* Where there is no wake to explain, only an open that lasts is worth a walk. */
#define LASTING_MS 150

/* Shares of a core. One file's is less than that of all notices, so that it starves no other. */
#define SHARE 0.05
#define FILE_SHARE 0.02
#define LIT_FILE_SHARE 0.001 /* every window opens the GPU that lights the display */
#define WALK_BURST_MS 500
#define NOTICE_BURST_MS 250
#define FILE_BURST_MS 100
#define DEFERRED_MS SECOND_MS /* the notices of a file that is over its budget wait this long */

/* Between two walks that nothing urgent calls for: a second, or so many times the last's cost. */
enum walk_spacing {
    SPACING_ASKED = 20,
    SPACING_FAILED = 100,
    SPACING_IN_DOUBT = 500,
    SPACING_NO_BLAME = 5000,
};

static void clear_stack(struct pid_stack *stack)
{
    arena_free(&stack->arena);
    stack->list = (struct pid_list){0};
}

void search_init(struct search *search)
{
    *search = (struct search){.walk = {.awaited = true, .budget = {SHARE, WALK_BURST_MS}},
                              .notice_budget = {SHARE, NOTICE_BURST_MS},
                              .retry_ms = NEVER};
    device_files_init(&search->files);
}

void search_free(struct search *search)
{
    clear_stack(&search->fresh);
    clear_stack(&search->likely);
    clear_stack(&search->walk.left);
    arena_free(&search->pids.arena);
    arena_free(&search->opens.arena);
    processes_free(&search->processes);
    device_files_free(&search->files);
}

static int64_t earlier(int64_t a_ms, int64_t b_ms)
{
    return a_ms < b_ms ? a_ms : b_ms;
}

static int64_t later(int64_t a_ms, int64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

static void want_walk_soon(struct walk *walk, enum walk_spacing spacing)
{
    int64_t pause_ms = later((int64_t)(spacing * walk->last_cost_ms), SECOND_MS);
    walk->due_ms = earlier(walk->due_ms, walk->last_ended_ms + pause_ms);
}

static void await_walk(struct walk *walk, int64_t now_ms)
{
    walk->awaited = true;
    walk->due_ms = now_ms;
}

static void fail(struct search *search, const char *error)
{
    snprintf(search->error.text, sizeof search->error.text, "%.127s", error);
    search->failed_ms = steady_clock_ms();
}

/* Notices */

static bool is_searched(const struct device_file *file)
{
    return file->search_ms && !file->deferred;
}

/* When the oldest search began that has an open to explain, or NEVER. */
static int64_t first_unexplained_ms(const struct search *search)
{
    int64_t first_ms = NEVER;
    array_each (file, search->files.list)
        if (is_searched(file) && file->unexplained > 0)
            first_ms = earlier(first_ms, file->search_ms);
    return first_ms;
}

/* Whether opening this file may have woken a GPU. */
static bool may_need_blame(const struct search *search, const struct device_file *file)
{
    array_each (gpu, search->files.scan->gpus)
        if ((!file->role.gpu || file->role.gpu == gpu) && scanned_gpu_could_be_asleep(gpu))
            return true;
    return false;
}

static void plan_search(struct device_file *file, int64_t now_ms)
{
    bool lit = file->role.gpu && scanned_gpu_lights_display(file->role.gpu);
    file->budget.share = lit ? LIT_FILE_SHARE : FILE_SHARE;
    file->budget.burst_ms = FILE_BURST_MS;
    file->deferred = budget_pause_ms(&file->budget, now_ms) > 0;
    file->search_ms = file->deferred ? now_ms + DEFERRED_MS : now_ms;
}

/* Opens that have all been closed need one look, and no time to settle. */
static void begin_deferred_searches(struct search *search, int64_t due_ms, int64_t now_ms)
{
    array_each (file, search->files.list) {
        if (file->deferred && file->search_ms <= due_ms) {
            file->deferred = false;
            file->search_ms = file->unexplained > 0 ? now_ms : now_ms - SETTLE_MS;
        }
    }
}

/* Returns whether there were any. */
static bool take_notices(struct search *search, int64_t now_ms)
{
    struct device_files *files = &search->files;
    bool any = device_files_take_notices(files, now_ms);
    array_each (file, files->list)
        if (file->notices && !file->search_ms)
            plan_search(file, now_ms);
    if (files->overflowed)
        fail(search, "inotify's queue has overflowed");
    /* A new file may have been opened before it was watched. */
    if (files->grown || files->overflowed)
        await_walk(&search->walk, now_ms);
    files->grown = files->overflowed = false;
    return any;
}

/* Which processes */

static void suspect_new_processes(struct search *search)
{
    struct pid_stack *fresh = &search->fresh;
    if (!pids_push_new(&search->pids, &fresh->arena, &fresh->list))
        search->processes.error = file_last_error();
}

static void recheck_holders(struct search *search)
{
    array_each (process, search->processes.list)
        if (!process_is_unchanged(*process))
            *array_add(&search->fresh.arena, &search->fresh.list) = (*process)->pid;
}

static void suspect_openers(struct search *search)
{
    struct pid_stack *likely = &search->likely;
    clear_stack(likely);
    array_each (process, search->processes.list)
        *array_add(&likely->arena, &likely->list) = (*process)->pid;
    pid_ring_push(&likely->arena, &likely->list, &search->pids.youngest);
    pid_ring_push(&likely->arena, &likely->list, &search->opens.openers);
}

/* Somebody may unplug it on the word of this table, so a passed descriptor must not be missed. */
static bool has_dark_external_gpu(const struct search *search)
{
    array_each (gpu, search->files.scan->gpus)
        if (gpu->kind == KIND_EXTERNAL && !scanned_gpu_lights_display(gpu))
            return true;
    return false;
}

void search_request(struct search *search, enum search_reason reason, int64_t now_ms)
{
    device_files_retry(&search->files);
    take_notices(search, now_ms);
    recheck_holders(search);
    suspect_new_processes(search);
    if (reason == SEARCH_REGULAR) {
        if (*search->error.text && !search->walk.running)
            want_walk_soon(&search->walk, SPACING_FAILED);
        return;
    }
    search->wanted_ms = now_ms;
    begin_deferred_searches(search, NEVER, now_ms);
    if (reason == SEARCH_CHANGED)
        search->walk.due_ms = now_ms;
    else if (*search->error.text || has_dark_external_gpu(search))
        await_walk(&search->walk, now_ms);
    else if (!search->walk.running)
        want_walk_soon(&search->walk, SPACING_ASKED);
}

static void attribute(struct search *search, const int64_t *pids, size_t count)
{
    struct arena scratch = {0};
    struct held_processes found = processes_identify(&search->processes, &scratch, pids, count);
    /* The notice of each open that gave a descriptor is in the queue by now. */
    int64_t now_ms = steady_clock_ms();
    take_notices(search, now_ms);
    search->opens.unannounced = *search->error.text;
    array_each (process, found)
        opens_attribute(&search->opens, &search->files, *process, search->walk.last_began_ms,
                        now_ms);
    arena_free(&scratch);
}

/* Examines processes for a slice of time, and for one more with each new holder. */
static void examine(struct search *search, struct pid_stack *stack)
{
    int64_t found[IDENTIFIED_AT_ONCE];
    size_t count = 0;
    int64_t end_ms = steady_clock_ms() + SLICE_MS;
    while (stack->list.count && count < COUNT(found) && steady_clock_ms() <= end_ms) {
        int64_t pid = stack->list.items[--stack->list.count];
        if (!processes_examine(&search->processes, &search->files, pid))
            continue;
        found[count++] = pid;
        end_ms += SLICE_MS;
        if (stack == &search->likely)
            break; /* it is probably the opener */
    }
    if (count)
        attribute(search, found, count);
    if (!stack->list.count)
        clear_stack(stack);
}

/* Looks among the new and the likely processes: at once, and again at growing intervals. */
static void follow_notices(struct search *search, int64_t now_ms)
{
    begin_deferred_searches(search, now_ms, now_ms);
    bool closed = false;
    bool opened = false;
    array_each (file, search->files.list) {
        if (!is_searched(file))
            continue;
        closed |= (file->notices & NOTICE_CLOSE) != 0;
        opened |= file->notices & NOTICE_OPEN && (file->unexplained > 0 || !file->attributed);
        file->notices = 0;
    }
    int64_t first_ms = first_unexplained_ms(search);
    if (first_ms == NEVER)
        search->retry_ms = NEVER;
    if (closed)
        recheck_holders(search);
    if (!opened && search->retry_ms > now_ms)
        return;
    suspect_new_processes(search);
    if (first_ms == NEVER)
        return;
    suspect_openers(search);
    int64_t age_ms = now_ms - first_ms;
    search->retry_ms = age_ms < SETTLE_MS ? now_ms + FIRST_RETRY_MS + age_ms : NEVER;
}

/* Walks */

/* An open that lasts is given up only once a whole walk has missed it. */
static bool needs_walk(const struct search *search, const struct device_file *file)
{
    return is_searched(file) && file->unexplained > 0 &&
           file->search_ms >= search->walk.last_began_ms;
}

/* When a walk should next begin or go on, budget aside. */
static int64_t walk_wanted_ms(const struct search *search)
{
    int64_t wanted_ms = search->walk.running ? 0 : search->walk.due_ms;
    array_each (file, search->files.list) {
        if (!needs_walk(search, file))
            continue;
        bool urgent = file->search_ms <= search->wanted_ms || may_need_blame(search, file);
        wanted_ms = earlier(wanted_ms, file->search_ms + (urgent ? FIRST_RETRY_MS : LASTING_MS));
    }
    return wanted_ms;
}

static void begin_walk(struct search *search, int64_t now_ms)
{
    struct walk *walk = &search->walk;
    walk->optional = walk->due_ms > now_ms;
    if (!walk->optional)
        walk->due_ms = NEVER;
    walk->running = true;
    walk->began_ms = now_ms;
    walk->cost_ms = 0;
    walk->left.list = pids_list_all(&walk->left.arena);
    if (!walk->left.list.known)
        search->processes.error = file_last_error();
    walk->refused = !walk->left.list.known || !pids_show_every_process();
}

static void end_walk(struct search *search, int64_t now_ms)
{
    struct walk *walk = &search->walk;
    walk->running = false;
    walk->awaited = walk->awaited && walk->due_ms <= now_ms;
    walk->last_began_ms = walk->began_ms;
    walk->last_ended_ms = now_ms;
    walk->last_cost_ms = walk->cost_ms;
    search->hidden = walk->refused;
    if (search->failed_ms < walk->began_ms)
        *search->error.text = '\0';
}

static void advance_walk(struct search *search, int64_t now_ms)
{
    struct walk *walk = &search->walk;
    if (walk->running && walk->optional && first_unexplained_ms(search) == NEVER) {
        clear_stack(&walk->left);
        walk->running = false;
    }
    if (walk_wanted_ms(search) > now_ms || budget_pause_ms(&walk->budget, now_ms))
        return;
    double began_ms = thread_time_ms();
    if (!walk->running)
        begin_walk(search, now_ms);
    examine(search, &walk->left);
    search_note_failures(search);

    double cost_ms = thread_time_ms() - began_ms;
    walk->cost_ms += cost_ms;
    /* The first walk is not limited, since nothing can be answered without it. */
    if (walk->last_began_ms)
        budget_spend(&walk->budget, cost_ms, now_ms);
    array_each (file, search->files.list)
        if (walk->optional && needs_walk(search, file) && !may_need_blame(search, file))
            budget_spend(&file->budget, cost_ms, now_ms);
    if (!walk->left.list.count)
        end_walk(search, steady_clock_ms());
}

/* One step */

/* When the search for this file's opener or closer ends; NEVER while a walk may yet find it. */
static int64_t settling_ms(const struct search *search, const struct device_file *file,
                           int64_t now_ms)
{
    if (!is_searched(file) ||
        (needs_walk(search, file) && !budget_pause_ms(&search->walk.budget, now_ms)))
        return NEVER;
    return file->opened_ms ? file->search_ms + SETTLE_MS : file->search_ms;
}

static void settle_opens(struct search *search, int64_t now_ms)
{
    array_each (file, search->files.list) {
        if (settling_ms(search, file, now_ms) > now_ms)
            continue;
        file->search_ms = 0;
        if (!file->opened_ms)
            continue;
        /* The kernel merges equal notices, so an open that seems to have ended may hide another. */
        bool in_doubt = may_need_blame(search, file) && file->role.kind != NODE_SYSFS;
        if (file->unexplained > 0)
            want_walk_soon(&search->walk, SPACING_ASKED);
        else if (!file->attributed)
            want_walk_soon(&search->walk, in_doubt ? SPACING_IN_DOUBT : SPACING_NO_BLAME);
        opens_settle(&search->opens, &search->processes, file);
    }
}

void search_note_failures(struct search *search)
{
    struct processes *processes = &search->processes;
    if (*search->files.error.text)
        fail(search, search->files.error.text);
    else if (processes->error)
        fail(search, path_of("cannot examine the processes: %s", strerror(processes->error)).text);
    search->hidden |= processes->refused || processes->error;
    search->walk.refused |= processes->refused || processes->error;
    processes->refused = false;
    processes->error = 0;
}

static int64_t next_work_ms(const struct search *search, int64_t now_ms)
{
    if (search->fresh.list.count || search->likely.list.count)
        return now_ms;
    int64_t notice_pause_ms = budget_pause_ms(&search->notice_budget, now_ms);
    int64_t next_ms = notice_pause_ms ? now_ms + notice_pause_ms : search->retry_ms;
    array_each (file, search->files.list) {
        next_ms = earlier(next_ms, settling_ms(search, file, now_ms));
        if (file->notices && !notice_pause_ms)
            next_ms = earlier(next_ms, file->deferred ? file->search_ms : now_ms);
    }
    int64_t allowed_ms = now_ms + budget_pause_ms(&search->walk.budget, now_ms);
    return earlier(next_ms, later(walk_wanted_ms(search), allowed_ms));
}

static void charge_notices(struct search *search, bool noticed, double cost_ms, int64_t now_ms)
{
    array_each (file, search->files.list) {
        if (is_searched(file))
            budget_spend(&file->budget, cost_ms, now_ms);
        noticed |= is_searched(file);
    }
    if (noticed)
        budget_spend(&search->notice_budget, cost_ms, now_ms);
}

int64_t search_advance(struct search *search)
{
    int64_t now_ms = steady_clock_ms();
    /* The processes that are there at the start are not new: the first walk examines them. */
    if (!search->walk.began_ms) {
        suspect_new_processes(search);
        clear_stack(&search->fresh);
    }
    double began_ms = thread_time_ms();
    bool listening = search_is_listening(search);
    bool noticed = listening && take_notices(search, now_ms);
    if (listening)
        follow_notices(search, now_ms);
    examine(search, &search->fresh);
    if (first_unexplained_ms(search) == NEVER)
        clear_stack(&search->likely);
    examine(search, &search->likely);
    if (listening)
        charge_notices(search, noticed, thread_time_ms() - began_ms, now_ms);

    if (!search->fresh.list.count && !search->likely.list.count) {
        advance_walk(search, now_ms);
        settle_opens(search, now_ms);
    }
    search_note_failures(search);
    return next_work_ms(search, steady_clock_ms());
}

bool search_is_listening(const struct search *search)
{
    return !budget_pause_ms(&search->notice_budget, steady_clock_ms());
}

bool search_has_explained(const struct search *search, int64_t time_ms)
{
    array_each (file, search->files.list)
        if (is_searched(file) && file->opened_ms && file->opened_ms <= time_ms && !file->attributed)
            return false;
    /* Many new processes that opened nothing must not delay an event. */
    return !search->fresh.list.count || steady_clock_ms() - time_ms > SETTLE_MS;
}

bool search_is_complete(const struct search *search, int64_t time_ms)
{
    const struct walk *walk = &search->walk;
    return !search->fresh.list.count && first_unexplained_ms(search) > time_ms &&
           (!walk->awaited || budget_pause_ms(&walk->budget, steady_clock_ms()));
}
