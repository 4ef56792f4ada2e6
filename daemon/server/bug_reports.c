#include "daemon/server/bug_reports.h"

#include "daemon/capture/anonymize.h"
#include "daemon/platform.h"
#include "daemon/server/privacy.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>

void bug_report_gather(struct arena *arena, struct gathered_report *gathered,
                       const struct scan *last_scan, const struct state *state)
{
    gathered->snapshot.taking = true;
    snapshot_use(&gathered->snapshot);
    const char *scan_error = NULL;
    const struct scan *scan = platform_scan_anew(arena, &scan_error);
    snapshot_use(NULL);

    /* A scan that fails is worth reporting too, and its replay fails in the same way. */
    gathered->error = snapshot_error(&gathered->snapshot);
    if (scan)
        export_note_earlier_reads(arena, gathered->exported, last_scan, scan);
    gathered->state = state;

    uv_passwd_t user;
    if (uv_os_get_passwd(&user) == 0) {
        gathered->user_name = arena_text(arena, user.username);
        uv_os_free_passwd(&user);
    }
}

void bug_report_answer(const struct gathered_report *gathered, struct call *call)
{
    if (gathered->error) {
        call_fail(call, RPC_OVER_LIMIT, gathered->error);
        return;
    }
    struct arena arena = {0};
    struct core_export *exported = COPY(&arena, core_export, gathered->exported);
    privacy_disguise_processes(&arena, exported->holders, exported->sample.devices,
                               call->peer->uid);
    cJSON *lines = bug_report_lines(platform_os, &gathered->snapshot, exported, gathered->state);
    struct anonymizer anonymizer = {0};
    anonymizer_add_name(&anonymizer, gathered->user_name);
    anonymizer_add_own_names(&anonymizer);
    anonymize(&anonymizer, lines);
    anonymizer_free(&anonymizer);

    const char *text = arena_adopt(&arena, json_print(lines));
    if (strlen(text) > BUG_REPORT_LIMIT_MIB * MIB)
        call_fail(call, RPC_OVER_LIMIT, "the report would be over 4 MiB, the most that one may be");
    else
        call_answer_text(call, text);
    cJSON_Delete(lines);
    arena_free(&arena);
}
