/* All that State depends on besides a scan. A bug report holds it, and its replay the scan. */
#pragma once

#include "daemon/core/account.h"
#include "daemon/core/core.h"

/* A probe that is called for or under way. */
struct pending_probe {
    const char *runtime;
    enum need need;
    bool running;
    enum need recheck;
};

struct core_export {
    struct cache cache; /* of it, only `active`, `learned`, `runtimes` and `cordons` */
    struct pending_probes ARRAY_OF(struct pending_probe) probes;
    struct measurements measured;
    const struct holders *holders;
    struct sample sample;
    const struct sleep_facts *sleep_facts;
    struct gpu_accounts accounts;

    /* What earlier scans read, and a new one cannot, as when the GPU has fallen asleep since. */
    struct scanned_gpus read_earlier;
};

extern const struct schema core_export_schema;

struct core_export *core_export(const struct core *core, struct arena *arena);

/* Fills in `read_earlier`, from the daemon's last scan and one that began with no history. */
void export_note_earlier_reads(struct arena *arena, struct core_export *exported,
                               const struct scan *last, const struct scan *fresh);

/* A core that has this memory and has seen this scan. It joins the devices to the GPUs anew. */
struct core *core_rebuild(const struct core_export *exported, const struct scan *scan);
