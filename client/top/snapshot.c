#include "client/top/snapshot.h"

#include "client/connection/history_pages.h"
#include "client/connection/locate.h"
#include "client/render/event.h"

#include <stdlib.h>

#define RECENT_EVENTS 20

static enum outcome add_events(struct snapshot *snapshot, struct connection *connection)
{
    const struct state *state = &snapshot->evidence.state;
    struct arena *arena = &snapshot->arena;
    struct history_pages pages = {connection, .since = state->seq > RECENT_EVENTS
                                                           ? state->seq - RECENT_EVENTS
                                                           : FROM_THE_START};
    for (struct received *past; (past = history_pages_next(&pages));)
        *array_add(arena, &snapshot->events) =
            (struct event_line){past->event->time, arena_text(arena, past->type),
                                arena_text(arena, event_describe(past, state->gpus))};
    return pages.outcome;
}

struct snapshot *snapshot_take(struct daemon_link *link)
{
    struct snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    struct arena *arena = &snapshot->arena;
    struct failure failure = {0};
    if (!link->connection)
        link->connection = locate_running(link->socket, &failure);
    if (!link->connection) {
        snapshot->problem =
            failure.message ? arena_adopt(arena, failure.message) : "the daemon is not running";
        return snapshot;
    }

    struct query_result result;
    struct query query = {.parts = SLEEP_PARTS | BIT(PART_LIVE)};
    enum outcome outcome = query_try(arena, link->connection, query, NO_DEADLINE, &result);
    if (outcome != ARRIVED) {
        snapshot->problem = arena_adopt(arena, connection_explain(link->connection, outcome));
    } else if (result.stuck) {
        snapshot->problem = arena_printf(arena, STUCK_MESSAGE, result.stuck);
    } else {
        snapshot->evidence = sleep_evidence_of(&result);
        outcome = add_events(snapshot, link->connection);
    }
    if (outcome != ARRIVED && outcome != REFUSED) {
        connection_close(link->connection);
        link->connection = NULL;
    }
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot)
        arena_free(&snapshot->arena);
    free(snapshot);
}
