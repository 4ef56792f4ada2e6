/* The table of holders behind platform.h: when to search and to measure, and when to tell the core.
 */
#include "daemon/platform.h"

#include "daemon/linux/holders/listing.h"
#include "daemon/linux/holders/search.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <string.h>

#define MEASURE_INTERVAL_MS SECOND_MS
#define CHECK_INTERVAL_MS (2 * SECOND_MS)
#define INTEREST_MS (10 * SECOND_MS) /* after a query, another is likely */

/* A fact carries the whole table, so the larger that is, the longer changes are gathered. */
#define HOLDERS_PER_MS_OF_PAUSE 5

struct holder_table {
    struct search search;
    struct wake_trace trace;
    int64_t asked_ms, changed_ms, looked_ms;
    int64_t interval_ms; /* between regular looks; 0 while nothing calls for them */
    bool asked, changed; /* and the search for that has not ended */

    struct arena arena;
    const struct holders *told; /* the table in the last fact */
    int64_t next_fact_ms;       /* unless somebody waits for one */
};

struct holder_table *platform_holders_create(int *fd)
{
    struct holder_table *table = xcalloc(1, sizeof *table);
    search_init(&table->search);
    table->trace.pipe = -1;
    *fd = table->search.files.epoll;
    return table;
}

void platform_holders_destroy(struct holder_table *table)
{
    wake_trace_stop(&table->trace);
    search_free(&table->search);
    arena_free(&table->arena);
    free(table);
}

/* How often this holder must be looked at; 0 if a notice or a query will do. */
static int64_t interval_for(const struct holder_table *table, const struct holder *holder,
                            int64_t now_ms)
{
    const struct scanned_gpu *gpu = scan_gpu(table->search.files.scan, holder->gpu);
    if (!gpu || gpu->state != STATE_AWAKE)
        return 0;
    bool dark = !scanned_gpu_lights_display(gpu);
    bool is_new = wall_clock_ms() - holder->since < JOB_WINDOW_MS;
    bool may_be_job =
        !holder->role && (dark || is_new || load_is_work(gpu, holder->recent_percent));
    bool of_interest = table->asked_ms && now_ms - table->asked_ms < INTEREST_MS;
    if (gpu_load_is_measurable(gpu) && (may_be_job || of_interest))
        return MEASURE_INTERVAL_MS;
    /* It may pass its descriptor to a child and exit, which gives no notice. */
    return !holder->role && dark && gpu->may_sleep ? CHECK_INTERVAL_MS : 0;
}

static int64_t shortest_interval(const struct holder_table *table, int64_t now_ms)
{
    int64_t shortest_ms = table->told->error ? MEASURE_INTERVAL_MS : 0;
    array_each (holder, table->told->processes) {
        int64_t interval_ms = interval_for(table, holder, now_ms);
        if (interval_ms && (!shortest_ms || interval_ms < shortest_ms))
            shortest_ms = interval_ms;
    }
    return shortest_ms;
}

static bool may_have_news(const struct holder_table *table)
{
    const struct search *search = &table->search;
    return table->told &&
           (search->processes.changed || search->opens.found.count ||
            search->hidden != table->told->hidden ||
            strcmp(search->error.text, table->told->error ? table->told->error : "") != 0);
}

/* NULL if there is nothing new. */
static struct holder_update *make_update(struct holder_table *table, struct arena *arena,
                                         int64_t now_ms)
{
    struct search *search = &table->search;
    struct holder_update *fact = arena_new(arena, struct holder_update);
    fact->table = listing_of_holders(arena, &search->processes, &search->files);
    fact->table.hidden = search->hidden;
    fact->table.error = *search->error.text ? search->error.text : NULL;
    fact->opens = opens_take(&search->opens, arena, now_ms);
    search->processes.changed = false;

    bool same = EQUAL(holders, &fact->table, table->told);
    if (!same) {
        arena_free(&table->arena);
        table->told = COPY(&table->arena, holders, &fact->table);
    }
    table->interval_ms = shortest_interval(table, now_ms);
    table->next_fact_ms = now_ms + (int64_t)fact->table.processes.count / HOLDERS_PER_MS_OF_PAUSE;
    return same && !fact->opens.count ? NULL : fact;
}

/* Returns whether load should be measured at once. */
static bool take_request(struct holder_table *table, struct holder_request request, int64_t now_ms)
{
    bool regular = table->interval_ms && now_ms >= table->looked_ms + table->interval_ms;
    if (request.asked) {
        table->asked = true;
        table->asked_ms = now_ms;
    }
    if (request.changed) {
        table->changed = true;
        table->changed_ms = now_ms;
    }
    if (request.asked || request.changed || regular) {
        table->looked_ms = now_ms;
        search_request(&table->search,
                       request.changed ? SEARCH_CHANGED
                       : request.asked ? SEARCH_ASKED
                                       : SEARCH_REGULAR,
                       now_ms);
    }
    return regular;
}

static int64_t wait_ms(const struct holder_table *table, int64_t search_ms)
{
    int64_t regular_ms = table->interval_ms ? table->looked_ms + table->interval_ms : NEVER;
    int64_t next_ms = regular_ms < search_ms ? regular_ms : search_ms;
    if (may_have_news(table) && table->next_fact_ms < next_ms)
        next_ms = table->next_fact_ms;
    int64_t now_ms = steady_clock_ms();
    return next_ms == NEVER ? -1 : next_ms > now_ms ? next_ms - now_ms : 0;
}

struct holder_progress platform_holders_look(struct holder_table *table, struct arena *arena,
                                             struct holder_request request)
{
    struct search *search = &table->search;
    if (request.scan) {
        device_files_follow(&search->files, request.scan);
        wake_trace_follow(&table->trace, request.scan, search->files.epoll);
        search->processes.changed = true;
    }
    if (!search->files.scan) {
        table->asked |= request.asked;
        return (struct holder_progress){.wait_ms = -1};
    }
    struct traced_wakes wakes = wake_trace_take(&table->trace, arena, search->files.scan);
    array_each (wake, wakes)
        opens_note_wake(&search->opens, wake);
    bool regular = take_request(table, request, steady_clock_ms());
    int64_t search_ms = search_advance(search);

    bool is_whole = search->walk.last_began_ms;
    bool answers = table->asked && search_is_complete(search, table->asked_ms);
    bool explains = table->changed && is_whole && search_has_explained(search, table->changed_ms);
    table->asked &= !answers;
    table->changed &= !explains;
    bool is_first = is_whole && !table->told;
    if (answers)
        processes_describe(&search->processes);
    if (answers || explains || regular || is_first)
        processes_measure(&search->processes, &search->files, steady_clock_ms());
    search_note_failures(search);

    struct holder_progress progress = {.complete = !table->asked,
                                       .explained = !table->changed,
                                       .listening = search_is_listening(search)};
    /* Part of a first table would make the other holders seem to have closed the GPU. */
    int64_t now_ms = steady_clock_ms();
    if (is_first ||
        (may_have_news(table) && (answers || explains || now_ms >= table->next_fact_ms)))
        progress.fact = make_update(table, arena, now_ms);
    progress.wait_ms = wait_ms(table, search_ms);
    return progress;
}
