#include "client/metrics/families.h"

#include "client/doctor/doctor.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <string.h>

static const struct field label_fields[] = {{FIELD(sample_label, name)},
                                            {FIELD(sample_label, value)}};
static const struct schema sample_label_schema = {STRUCT_SCHEMA(sample_label, label_fields)};

static const struct field series_fields[] = {
    {MAP_FIELD(series, labels, sample_label), .presence = REQUIRED},
    {FIELD(series, value), .presence = REQUIRED},
};
static const struct schema series_schema = {STRUCT_SCHEMA(series, series_fields)};

static const struct field family_fields[] = {
    {FIELD(family, name), .presence = REQUIRED},
    {FIELD(family, type), .presence = REQUIRED},
    {FIELD(family, help), .presence = REQUIRED},
    {ARRAY_FIELD(family, samples, series), .presence = REQUIRED},
};
const struct schema family_schema = {STRUCT_SCHEMA(family, family_fields)};

struct metrics {
    struct arena *arena;
    struct families families;
    struct sample_label subject[2]; /* labels for every sample of one GPU or runtime */
    struct series *latest;          /* NULL if its value was unknown */
};

/* Adds a label to the latest sample. */
static void label(struct metrics *metrics, const char *name, const char *value)
{
    if (metrics->latest && value && *value)
        *array_add(metrics->arena, &metrics->latest->labels) = (struct sample_label){name, value};
}

/* Adds a sample, unless `value` is NAN. A name that ends in _total is a counter's. */
static void add(struct metrics *metrics, const char *name, double value, const char *help)
{
    struct family *family = array_find(metrics->families, short_name, name);
    if (!family) { /* even without a sample, so that the order of families is always the same */
        bool counter = text_equal(strrchr(name, '_'), "_total");
        family = array_add(metrics->arena, &metrics->families);
        *family = (struct family){arena_printf(metrics->arena, "whichgpu_%s", name),
                                  counter ? "counter" : "gauge", help, .short_name = name};
    }
    metrics->latest = isfinite(value) ? array_add(metrics->arena, &family->samples) : NULL;
    if (metrics->latest)
        metrics->latest->value = number_of(value);
    for (size_t i = 0; i < COUNT(metrics->subject); i++)
        label(metrics, metrics->subject[i].name, metrics->subject[i].value);
}

/* 1 for the keyword that holds and 0 for every other, so that every series always exists. */
static void add_choice(struct metrics *metrics, const char *name, const char *label_name,
                       const struct schema *keywords, unsigned chosen, const char *help)
{
    for (unsigned keyword = 1; keyword < keywords->count; keyword++) {
        add(metrics, name, chosen ? (double)(keyword == chosen) : NAN, help);
        label(metrics, label_name, keyword_text(keywords, keyword));
    }
}

static void add_daemon(struct metrics *metrics, const struct status *status)
{
    add(metrics, "build_info", 1, "The daemon's version.");
    label(metrics, "version", status->version);
    add(metrics, "uptime_seconds", number_or(status->uptime_seconds, NAN),
        "How long the daemon has run.");
    add(metrics, "replay", status->replay, "Whether the daemon is playing a recording.");
    add(metrics, "history_failing", status->history.error != NULL,
        "Whether events cannot be stored.");
    add(metrics, "scans_late", status->late != NULL,
        "Whether the daemon has been unable to read the machine for some seconds.");
    array_each (events, status->events) {
        add(metrics, "events_total", (double)events->count, "Events since the daemon started.");
        label(metrics, "type", events->type);
    }
}

static void add_machine(struct metrics *metrics, const struct state *state)
{
    const struct runtime *cuda = state_cuda(state);
    add(metrics, "gpus", (double)state->gpus.count, "How many GPUs there are.");
    add_choice(metrics, "mode", "mode", &mode_schema, state->mode, "How the GPUs are arranged.");
    add_choice(metrics, "power_source", "source", &power_source_schema, state->power.source,
               "The machine's power source.");
    add_choice(metrics, "power_profile", "profile", &power_profile_schema, state->power.profile,
               "The system's power profile.");
    if (state->sampler.status)
        add(metrics, "sampler_failing", status_is_failing(state->sampler.status),
            "Whether NVML fails or hangs, so that NVIDIA's GPUs are not sampled.");
    if (cuda && (cuda->status == RUNTIME_OK || cuda->status == RUNTIME_FAILED))
        add(metrics, "driver_mismatch", cuda_is_mismatched(state),
            "Whether CUDA fails because NVIDIA's kernel module and library differ.");
}

static void add_gpu(struct metrics *metrics, const struct gpu *gpu)
{
    const struct device *cuda = gpu_cuda(gpu);

    metrics->subject[0] = (struct sample_label){"gpu", gpu->id};
    add(metrics, "gpu_info", 1, "The GPU's name, vendor and driver.");
    label(metrics, "name", gpu->name);
    label(metrics, "vendor", gpu->vendor);
    label(metrics, "vendor_id", gpu->vendor_id);
    label(metrics, "device_id", gpu->device_id);
    label(metrics, "kind", KEYWORD(gpu_kind, gpu->kind));
    label(metrics, "driver", driver_name(gpu->driver));
    label(metrics, "driver_version", gpu->driver ? gpu->driver->version : NULL);
    label(metrics, "uuid", cuda ? cuda->uuid : NULL);
    label(metrics, "compute_capability", cuda ? cuda->compute_capability : NULL);

    add(metrics, "gpu_active", gpu->active, "Whether it is the active GPU.");
    add_choice(metrics, "gpu_state", "state", &gpu_state_schema, gpu->state,
               "Whether it is awake, asleep or off.");
    add(metrics, "gpu_usable", gpu->usable, "Whether programs can be run on it.");
    add(metrics, "gpu_cordoned", gpu->cordoned != NULL, "Whether it was taken out of service.");
    add(metrics, "gpu_guest", gpu->guest, "Whether it is passed to a virtual machine.");
    add(metrics, "gpu_displays", gpu->displays.known ? (double)gpu->displays.count : NAN,
        "How many displays are connected to it.");
    api_each (api) {
        add(metrics, "gpu_supports",
            gpu->supports[api] == UNKNOWN ? NAN : (double)(gpu->supports[api] == YES),
            "Whether an API offers it.");
        label(metrics, "api", KEYWORD(api, api));
    }
    add(metrics, "gpu_capabilities_stale", gpu->stale, "Whether its capabilities are out of date.");
    add(metrics, "gpu_probed_timestamp_seconds",
        gpu->probed_at ? (double)gpu->probed_at / (double)SECOND_MS : NAN,
        "When its capabilities were last confirmed.");
    add(metrics, "gpu_memory_bytes", number_or(gpu->memory_bytes, NAN),
        "Its memory, known without sampling.");
    add(metrics, "gpu_cores", number_or(gpu->cores, NAN), "How many cores an Apple GPU has.");
}

static void add_live(struct metrics *metrics, struct live live)
{
    add(metrics, "gpu_memory_total_bytes", number_or(live.memory_total_bytes, NAN),
        "Its memory, as counted by the source of the memory used.");
    add(metrics, "gpu_memory_used_bytes", number_or(live.memory_used_bytes, NAN),
        "Its memory in use.");
    add(metrics, "gpu_memory_free_bytes", number_or(live.memory_free_bytes, NAN),
        "Its memory that a program could still have.");
    add(metrics, "gpu_utilization_ratio", number_or(live.utilization_percent, NAN) / 100,
        "The share of time that it is busy, from 0 to 1.");
    add(metrics, "gpu_temperature_celsius", number_or(live.temperature_celsius, NAN),
        "Its temperature.");
    add(metrics, "gpu_power_watts", number_or(live.power_watts, NAN), "The power that it draws.");
    add(metrics, "gpu_power_limit_watts", number_or(live.power_limit_watts, NAN),
        "The most power that it may draw for long.");
    add(metrics, "gpu_clock_hertz", number_or(live.clock_mhz, NAN) * 1e6, "Its core's clock.");
    add(metrics, "gpu_fan_rpm", number_or(live.fan_rpm, NAN), "The speed of its first fan.");
    add(metrics, "gpu_fan_ratio", number_or(live.fan_percent, NAN) / 100,
        "How hard its first fan is driven, from 0 to 1.");
    add(metrics, "gpu_energy_joules_total", number_or(live.energy_joules, NAN),
        "The energy that it has used since its driver was loaded.");
}

static void add_health(struct metrics *metrics, const struct gpu *gpu)
{
    add_choice(metrics, "gpu_health", "health", &health_schema, gpu->health,
               "Whether it is ok, degraded or failed.");
    for (enum fault_code code = FAULT_UNKNOWN + 1; code < fault_code_schema.count; code++) {
        add(metrics, "gpu_fault", gpu->health ? (double)!!faults_find(gpu->faults, code) : NAN,
            "Whether it shows this sign of a fault.");
        label(metrics, "fault", KEYWORD(fault_code, code));
    }
}

static void add_use(struct metrics *metrics, const struct gpu *gpu, struct number claims)
{
    add(metrics, "gpu_busy", gpu->busy == UNKNOWN ? NAN : (double)(gpu->busy == YES),
        "Whether it has a job.");
    add(metrics, "gpu_jobs", number_or(gpu->jobs, NAN), "How many jobs it has, of all users.");
    add(metrics, "gpu_claims", number_or(claims, NAN), "How many commands of run have claimed it.");
}

struct user_total {
    const char *user;
    double jobs, memory_bytes;
};
struct user_totals ARRAY_OF(struct user_total);

static void add_users(struct metrics *metrics, const struct gpu *gpu, struct holder_list processes)
{
    struct user_totals totals = {0};
    array_each (process, processes) {
        if (process->job != YES || !text_equal(process->gpu, gpu->id))
            continue;
        const char *user = holder_user(metrics->arena, process);
        user = user ? user : "unknown";
        struct user_total *total = array_find(totals, user, user);
        total = total ? total : array_add(metrics->arena, &totals);
        total->user = user;
        total->jobs++;
        total->memory_bytes += number_or(process->memory_bytes, NAN);
    }
    array_each (total, totals) {
        add(metrics, "gpu_user_jobs", total->jobs, "How many jobs a user has on it.");
        label(metrics, "user", total->user);
        add(metrics, "gpu_user_memory_bytes", total->memory_bytes, "The memory of those jobs.");
        label(metrics, "user", total->user);
    }
}

static void add_process_times(struct metrics *metrics, const struct gpu *gpu,
                              struct holder_list processes)
{
    array_each (process, processes) {
        if (!text_equal(process->gpu, gpu->id))
            continue;
        add(metrics, "gpu_process_seconds_total", number_or(process->gpu_time_ms, NAN) / SECOND_MS,
            "The GPU time that a process has had, on Apple silicon.");
        label(metrics, "pid", arena_printf(metrics->arena, "%" PRId64, process->pid));
        label(metrics, "name", process->name);
    }
}

static void select_runtime(struct metrics *metrics, enum api api, const char *name)
{
    metrics->subject[0] = (struct sample_label){"api", KEYWORD(api, api)};
    metrics->subject[1] = (struct sample_label){"runtime", name};
}

static void add_state(struct metrics *metrics, const struct metric_sources *sources)
{
    const struct state *state = sources->state;
    add_machine(metrics, state);
    array_each (gpu, state->gpus) {
        add_gpu(metrics, gpu);
        add_live(metrics, gpu->live ? *gpu->live : (struct live){0});
        add_health(metrics, gpu);
        add_use(metrics, gpu, sources->claims.items[gpu - state->gpus.items]);
        add_users(metrics, gpu, sources->processes);
        add_process_times(metrics, gpu, sources->processes);
    }
    array_each (runtime, state->runtimes) {
        select_runtime(metrics, runtime->api, runtime->name);
        add(metrics, "runtime_info", 1, "An API, or one of its drivers.");
        label(metrics, "version", runtime->version);
        label(metrics, "platform", runtime->platform);
        label(metrics, "library_version", runtime->library_version);
        add_choice(metrics, "runtime_status", "status", &runtime_status_schema, runtime->status,
                   "The result of its last probe.");
    }
}

struct families metric_families(struct arena *arena, const struct metric_sources *sources)
{
    const struct status *status = sources->status;
    struct metrics *metrics = &(struct metrics){.arena = arena};
    add_daemon(metrics, status);
    if (sources->state)
        add_state(metrics, sources);
    array_each (probe, status->probes) {
        select_runtime(metrics, probe->api, probe->name);
        add(metrics, "probe_runs_total", (double)probe->runs, "How many times it was probed.");
        add(metrics, "probe_failures_total", (double)probe->failures, "How many probes failed.");
        add(metrics, "probe_duration_seconds", number_or(probe->last_seconds, NAN),
            "How long its last probe took.");
    }
    array_remove_if(family, metrics->families, !family->samples.count);
    return metrics->families;
}
