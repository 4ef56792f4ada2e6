#include "daemon/server/recorders.h"

#include "daemon/capture/anonymize.h"
#include "daemon/capture/recording.h"
#include "daemon/server/privacy.h"
#include "daemon/server/server.h"
#include "protocol/limits.h"

#include <stdlib.h>

struct recorder {
    struct hold hold;
    struct list link;
    struct peer *peer;
    int64_t started_ms;
    struct anonymizer anonymizer;
};

static void end_recorder(struct hold *hold)
{
    struct recorder *recorder = CONTAINER(hold, struct recorder, hold);
    list_remove(&recorder->link);
    anonymizer_free(&recorder->anonymizer);
    free(recorder);
}

static void send_fact(struct recorder *recorder, const struct fact *fact, int64_t at_ms)
{
    struct arena arena = {0};
    struct recorded shown = {number_of((double)at_ms), *fact};
    shown.fact.scan.holders =
        privacy_redact_holders(&arena, fact->scan.holders, recorder->peer->uid);
    shown.fact.holders = privacy_redact_update(&arena, &fact->holders, recorder->peer->uid);
    shown.fact.sample = privacy_redact_sample(&arena, &fact->sample, recorder->peer->uid);
    cJSON *line = ENCODE(recorded, &shown);
    anonymize(&recorder->anonymizer, line);

    struct buffer text = {0};
    rpc_notification(&text, "report", line);
    peer_push(recorder->peer, text.data, text.length);
    buffer_free(&text);
    arena_free(&arena);
}

/* Each recorder has every fact encoded for it alone. */
static bool has_too_many(const struct list *recorders, const struct peer *peer)
{
    size_t count = 0;
    list_each (link, recorders) {
        const struct peer *other = CONTAINER(link, struct recorder, link)->peer;
        count += other->user == peer->user && other != peer && !other->closed;
    }
    return count >= USER_RECORDER_LIMIT;
}

void recorders_add(struct list *recorders, struct call *call, struct facts facts)
{
    if (!server_trusts(call->peer->uid) && has_too_many(recorders, call->peer)) {
        call_fail(call, RPC_OVER_LIMIT, "16 clients of this user are recording already");
        return;
    }
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    *recorder = (struct recorder){.hold.cancel = end_recorder,
                                  .peer = call->peer,
                                  .started_ms = steady_clock_ms(),
                                  .anonymizer.cuts_folders = true};
    anonymizer_add_own_names(&recorder->anonymizer);
    list_append(recorders, &recorder->link);
    peer_hold_lasting(call->peer, &recorder->hold);
    struct file_header header = format_header(&recording_format);
    header.recorded_by = PACKAGE_STRING;
    call_answer(call, ENCODE(file_header, &header));
    array_each (fact, facts)
        send_fact(recorder, fact, 0);
}

void recorders_send(struct list *recorders, const struct fact *fact)
{
    if (fact->type >= FACT_PROBE_STEP)
        return;
    list_each (link, recorders) {
        struct recorder *recorder = CONTAINER(link, struct recorder, link);
        /* Never 0, which is the state that a replay starts from. */
        send_fact(recorder, fact, steady_clock_ms() - recorder->started_ms + 1);
    }
}
