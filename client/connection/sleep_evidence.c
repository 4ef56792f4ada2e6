#include "client/connection/sleep_evidence.h"

#include "client/platform/process.h"
#include "protocol/codec.h"
#include "protocol/times.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static enum outcome call(struct arena *arena, struct connection *connection, const char *method,
                         const struct schema *schema, void *result)
{
    cJSON *json = NULL;
    enum outcome outcome = connection_try_call(connection, method, NULL, NO_DEADLINE, &json);
    if (outcome == ARRIVED)
        memcpy(result, codec_decode(arena, schema, json), schema->size);
    cJSON_Delete(json);
    return outcome;
}

static const struct switcher *find_switcher(void)
{
    for (const struct switcher *switcher = switchers; switcher->name; switcher++)
        if (program_is_installed(switcher->name))
            return switcher;
    return NULL;
}

/* The State comes last, because the other calls bring it up to date. */
enum outcome sleep_evidence_gather(struct arena *arena, struct connection *connection, bool live,
                                   struct sleep_evidence *evidence)
{
    *evidence = (struct sleep_evidence){.is_root = geteuid() == 0};
    enum outcome outcome =
        call(arena, connection, "sleep_facts", &sleep_facts_schema, &evidence->facts);
    if (outcome == ARRIVED)
        outcome = call(arena, connection, "who", &holders_schema, &evidence->holders);
    if (outcome == ARRIVED && evidence->holders.measuring) {
        poll(NULL, 0, MEASURING_MS + 1);
        outcome = call(arena, connection, "who", &holders_schema, &evidence->holders);
    }
    if (outcome == ARRIVED)
        outcome = call(arena, connection, live ? "live" : "state", &state_schema, &evidence->state);
    evidence->switcher = evidence->state.replay ? NULL : find_switcher();
    evidence->now_ms = wall_clock_ms();
    return outcome;
}
