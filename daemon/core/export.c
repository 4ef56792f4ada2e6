/* The names in these tables are part of a bug report's format. */
#include "daemon/core/export.h"

#include "daemon/core/internal.h"
#include "daemon/core/runtime.h"
#include "daemon/core/steps.h"

static const char *const need_names[] = {NULL, "confirmation", "answer"};
static const struct schema need_schema = {KEYWORD_SCHEMA(need_names)};

static const struct field pending_probe_fields[] = {
    {FIELD(pending_probe, runtime)},
    {ENUM_FIELD(pending_probe, need, need)},
    {ENUM_FIELD(pending_probe, recheck, need), .presence = OPTIONAL},
    {FIELD(pending_probe, running)},
};
static const struct schema pending_probe_schema = {
    STRUCT_SCHEMA(pending_probe, pending_probe_fields)};

static const struct field earlier_read_fields[] = {
    {FIELD(scanned_gpu, id)},
    {FIELD(scanned_gpu, name), .presence = OPTIONAL},
    {FIELD(scanned_gpu, rocm_uuid), .presence = OPTIONAL},
    {FIELD(scanned_gpu, device_files), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, memory_bytes), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, shared_memory_bytes), .presence = OPTIONAL},
};
static const struct schema earlier_read_schema = {STRUCT_SCHEMA(scanned_gpu, earlier_read_fields)};

static const struct field core_export_fields[] = {
    {MERGED_FIELD(core_export, cache, cache)},
    {ARRAY_FIELD(core_export, probes, pending_probe), .presence = OPTIONAL},
    {FIELD_AS("benchmarks", core_export, measured, measurement_schema, SHAPE_ARRAY),
     .presence = OPTIONAL},
    {POINTER_FIELD(core_export, holders, holders)},
    {STRUCT_FIELD(core_export, sample, sample)},
    {POINTER_FIELD(core_export, sleep_facts, sleep_facts), .presence = OPTIONAL},
    {ARRAY_FIELD(core_export, accounts, gpu_account), .presence = OPTIONAL},
    {FIELD_AS("read_earlier", core_export, read_earlier, earlier_read_schema, SHAPE_ARRAY),
     .presence = OPTIONAL},
};
const struct schema core_export_schema = {STRUCT_SCHEMA(core_export, core_export_fields)};

/* So that a process still counts as it does now once its name and figures are hidden. */
static void add_verdicts(const struct core *core, struct holder_list processes)
{
    array_each (process, processes) {
        const struct holder *judged =
            process->pid ? holders_search(core->account.processes, process->gpu, process->pid)
                         : NULL;
        process->job = judged ? judged->job : holder_only_computes(process) ? YES : process->job;
    }
}

struct core_export *core_export(const struct core *core, struct arena *arena)
{
    const struct cache *known = &core->cache;
    struct core_export exported = {.cache = {known->active, .gpus = known->gpus,
                                             .runtimes = known->runtimes,
                                             .cordons = known->cordons},
                                   .holders = core->account.table,
                                   .sample = core->account.samples,
                                   .sleep_facts = core->account.sleep_facts,
                                   .accounts = core->account.gpus};
    array_each (runtime, known->runtimes)
        if (runtime->plan.need || runtime->plan.recheck || runtime->plan.running)
            *array_add(arena, &exported.probes) = (struct pending_probe){
                runtime->name, runtime->plan.need, runtime->plan.running, runtime->plan.recheck};
    array_each (gpu, core->state->gpus)
        array_extend(arena, &exported.measured, gpu->measured);
    array_each (runtime, core->state->runtimes)
        array_each (device, runtime->devices)
            array_extend(arena, &exported.measured, device->measured);

    /* These are made from a library's path, which may be private, and a scan makes them again. */
    struct core_export *copy = COPY(arena, core_export, &exported);
    array_each (runtime, copy->cache.runtimes)
        runtime->fingerprint = runtime->basis = NULL;

    if (copy->holders)
        add_verdicts(core, copy->holders->processes);
    array_each (sample, copy->sample.devices)
        add_verdicts(core, sample->processes);
    return copy;
}

void export_note_earlier_reads(struct arena *arena, struct core_export *exported,
                               const struct scan *last, const struct scan *fresh)
{
    array_each (gpu, fresh->gpus) {
        const struct scanned_gpu *old = scan_find_same(last, gpu);
        if (!old || schema_equal(&earlier_read_schema, old, gpu))
            continue;
        struct scanned_gpu *earlier = array_add(arena, &exported->read_earlier);
        *earlier = *old;
        schema_each (field, &earlier_read_schema)
            if (field_equal(field, old, gpu))
                field_forget(field, earlier);
        earlier->id = gpu->id;
    }
}

static void add_earlier_reads(struct scanned_gpu *gpu, const struct scanned_gpu *earlier)
{
    if (earlier->name)
        gpu->name = earlier->name;
    if (earlier->rocm_uuid)
        gpu->rocm_uuid = earlier->rocm_uuid;
    if (earlier->device_files.known)
        gpu->device_files = earlier->device_files;
    if (earlier->memory_bytes.known)
        gpu->memory_bytes = earlier->memory_bytes;
    if (earlier->shared_memory_bytes.known)
        gpu->shared_memory_bytes = earlier->shared_memory_bytes;
}

/* A device that the last answer was silent on stays with the GPU that it was kept for. */
static struct core *create_unjoined(const struct core_export *exported, const struct scan *scan)
{
    struct arena arena = {0};
    struct cache *cache = COPY(&arena, cache, &exported->cache);
    cache->scan = COPY(&arena, scan, scan);
    cache->measured = (struct kept_measurements){0};
    array_each (gpu, cache->scan->gpus) {
        const struct scanned_gpu *earlier = array_find(exported->read_earlier, id, gpu->id);
        if (earlier)
            add_earlier_reads(gpu, earlier);
    }
    array_each (runtime, cache->runtimes)
        array_each (device, runtime->devices)
            if (!device->kept_from)
                device->gpu = NULL;
    struct core *core = core_create(cache);
    core->restored = false;
    arena_free(&arena);
    return core;
}

/* Twice, because one API's answer can tell which GPU an earlier API's device is. */
static void join_all(struct core *core)
{
    for (int round = 0; round < 2; round++) {
        array_each (runtime, core->cache.runtimes) {
            if (!runtime->devices.count)
                continue;
            join_devices(&core->arena, runtime->devices, core->gpus);
            core->gpus = inventory_take(&core->arena, &core->cache);
        }
    }
}

struct core *core_rebuild(const struct core_export *exported, const struct scan *scan)
{
    struct core *core = create_unjoined(exported, scan);
    join_all(core);
    array_each (runtime, core->cache.runtimes) {
        const struct pending_probe *probe = array_find(exported->probes, runtime, runtime->name);
        runtime_observe(&core->arena, runtime, core->gpus);
        runtime->plan.need = probe ? probe->need : NEED_NONE;
        runtime->plan.recheck = probe ? probe->recheck : NEED_NONE;
        runtime->plan.would_delay = runtime->plan.recheck != NEED_NONE;
        runtime->plan.running = probe && probe->running;
    }
    core->cache.active = exported->cache.active;
    measured_keep(&core->arena, &core->cache, core->gpus, exported->measured);
    if (exported->holders)
        holders_take(core, &(struct holder_update){.table = *exported->holders});
    core->account.samples = exported->sample;
    core->account.sleep_facts = exported->sleep_facts;
    core->account.gpus = (struct gpu_accounts){0};
    array_extend(&core->arena, &core->account.gpus, exported->accounts);
    core_compact(core);
    return core;
}
