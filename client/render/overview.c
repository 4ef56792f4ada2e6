#include "client/render/overview.h"

#include "client/terminal/fail.h"
#include "client/terminal/table.h"
#include "client/terminal/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct column plain_columns[] = {
    {.title = "  ID"},
    {.title = "NAME", .shrinks = true},
    {.title = "KIND"},
    {.title = "STATE"},
    {.title = "MEMORY", .right = true, .optional = true},
};

static const struct column live_columns[] = {
    {.title = "  ID"},
    {.title = "NAME", .shrinks = true},
    {.title = "LOAD", .right = true},
    {.title = "MEMORY", .right = true},
    {.title = "TEMP", .right = true},
    {.title = "POWER", .right = true, .optional = true},
};

static const struct column device_columns[] = {
    {.title = "  ID"},
    {.title = "NAME", .shrinks = true},
    {.title = "TYPE"},
    {.title = "UNITS", .right = true},
    {.title = "MEMORY", .right = true},
};

static bool omit_replay_note;

void overview_omit_replay_note(void)
{
    omit_replay_note = true;
}

void driver_describe(struct buffer *text, const struct driver *driver)
{
    buffer_add_text(text, driver && driver->name ? driver->name : "no driver");
    if (driver && driver->version)
        buffer_printf(text, " %s", driver->version);
}

const char *partition_short_name(const char *name)
{
    const char *profile = name ? strstr(name, "MIG ") : NULL;
    return profile ? profile : name ? name : "MIG";
}

static void add_partitions(struct buffer *note, const struct gpu *gpu)
{
    struct arena arena = {0};
    struct partitions partitions = gpu_partitions(&arena, gpu);
    array_each (partition, partitions)
        buffer_printf(note, "%s%s", partition == partitions.items ? " · " : ", ",
                      partition_short_name(partition->name));
    arena_free(&arena);
}

static void add_capabilities(struct buffer *note, const struct gpu *gpu)
{
    bool supported = false;
    bool unknown = false;
    api_each (api) {
        const struct device *device = gpu->devices[api].count ? gpu->devices[api].items : NULL;
        unknown |= gpu_awaits_api(gpu, api);
        if (gpu->supports[api] != YES)
            continue;
        supported = true;
        buffer_printf(note, " · %s", apis[api].title);
        if (device && device->compute_capability)
            buffer_printf(note, " cc %s", device->compute_capability);
    }
    if (!supported && unknown)
        buffer_add_text(note, " · not probed yet");
    if (supported && gpu->probed_at && (gpu->stale || gpu->state != STATE_AWAKE))
        buffer_printf(note, " (%s %s)", gpu->stale ? "stale: probed" : "probed",
                      human_age(gpu->probed_at).text);
}

static void add_keeper(struct buffer *note, const struct first_reason *reason)
{
    if (reason->code == REASON_SETTLING)
        buffer_add_text(note, "should sleep soon · ");
    else if (reason->subject)
        buffer_printf(note, "%skept awake by %s · ", reason->certain == NO ? "likely " : "",
                      reason->subject);
    else
        buffer_add_text(note, "see 'whichgpu why' · ");
}

static void add_note(struct table *table, const struct gpu *gpu, bool live,
                     const struct gpu_brief *brief)
{
    struct buffer note = {0};
    if (live)
        buffer_printf(&note, "%s · %s · ", or_unknown(KEYWORD(gpu_kind, gpu->kind)),
                      or_unknown(KEYWORD(gpu_state, gpu->state)));
    if (brief)
        add_keeper(&note, &brief->reason);
    if (gpu_driver_is_unseen(gpu))
        buffer_add_text(&note, "driver not visible");
    else
        driver_describe(&note, gpu->driver);
    if (gpu->guest)
        buffer_add_text(&note, " · passed to a virtual machine");
    if (gpu->cores.known)
        buffer_printf(&note, " · %.0f cores", gpu->cores.value);
    array_each (display, gpu->displays)
        buffer_printf(&note, "%s%s", display == gpu->displays.items ? " · " : ", ",
                      or_unknown(display->name));
    add_capabilities(&note, gpu);
    add_partitions(&note, gpu);
    if (gpu->busy == YES)
        buffer_add_text(&note, " · busy");
    table_add_note(table, note.data);
    buffer_free(&note);
}

static void add_live_cells(struct table *table, const struct gpu *gpu)
{
    struct live live = gpu->live ? *gpu->live : (struct live){0};
    struct number total =
        live.memory_total_bytes.known ? live.memory_total_bytes : gpu->memory_bytes;
    table_add_figure(table, live.utilization_percent, "%");
    if (total.known)
        table_add(table, PLAIN, "%s/%s", human_bytes(number_or(live.memory_used_bytes, NAN)).text,
                  human_bytes(total.value).text);
    else
        table_add_bytes(table, live.memory_used_bytes);
    table_add_figure(table, live.temperature_celsius, "°C");
    table_add_figure(table, live.power_watts, " W");
}

static void print_gpus(struct gpus gpus, bool live, struct gpu_briefs awake)
{
    struct table *table = live ? table_create(live_columns, COUNT(live_columns))
                               : table_create(plain_columns, COUNT(plain_columns));
    array_each (gpu, gpus) {
        table_add(table, gpu->active ? GREEN : PLAIN, "%c %s", gpu->active ? '*' : ' ', gpu->id);
        table_add_text(table, gpu->active ? BOLD : PLAIN, gpu->name);
        if (live) {
            add_live_cells(table, gpu);
        } else {
            table_add_text(table, PLAIN, KEYWORD(gpu_kind, gpu->kind));
            table_add_text(table, gpu->state == STATE_AWAKE ? PLAIN : DIM,
                           KEYWORD(gpu_state, gpu->state));
            table_add_bytes(table, gpu->memory_bytes);
        }
        add_note(table, gpu, live, array_find(awake, gpu, gpu->id));
    }
    table_finish(table);
}

static void print_devices(struct runtimes runtimes)
{
    struct table *table = NULL;
    array_each (runtime, runtimes) {
        array_each (other, runtime->devices) {
            const struct device *device = &other->device;
            table = table ? table : table_create(device_columns, COUNT(device_columns));
            table_add(table, PLAIN, "  %s", *other->id ? other->id : "-");
            table_add_text(table, PLAIN, device->name);
            table_add_text(table, PLAIN, KEYWORD(device_type, device->type));
            table_add_figure(table,
                             device->multiprocessors.known ? device->multiprocessors
                                                           : device->compute_units,
                             "");
            table_add_bytes(table, device->memory_bytes);
        }
    }
    puts(table ? "No GPU found. These devices can compute:\n"
               : "No GPU found, and no other device that can compute.");
    if (table)
        table_finish(table);
}

static void print_summary(const struct state *state)
{
    putchar('\n');
    if (state->reason) {
        print_text(GREEN, "* active: ");
        print_wrapped(PLAIN, sizeof "* active:", state->reason);
    }
    printf("  mode %s", or_unknown(KEYWORD(mode, state->mode)));
    if (state->pending_mode)
        printf(" · %s after a reboot", KEYWORD(mode, state->pending_mode));
    if (state->power.source)
        printf(" · on %s", state->power.source == SOURCE_AC ? "AC power" : "battery");
    if (state->power.profile)
        printf(" · %s profile", KEYWORD(power_profile, state->power.profile));
    putchar('\n');
}

void overview_print_warnings(const struct state *state)
{
    static const char *const failures[] = {
        [RUNTIME_DENIED] = "was denied the device",
        [RUNTIME_FAILED] = "failed",
        [RUNTIME_CRASHED] = "crashed",
        [RUNTIME_TIMEOUT] = "timed out",
    };
    const char *gap = "\n";
    array_each (runtime, state->runtimes) {
        if (!status_is_failing(runtime->status))
            continue;
        fputs(gap, stdout);
        gap = "";
        if (apis[runtime->api].has_drivers)
            print_text(YELLOW, "%s driver ", apis[runtime->api].title);
        print_line(YELLOW, "%s %s; see 'whichgpu doctor'.", runtime->name,
                   failures[runtime->status]);
    }
    if (state->replay && !omit_replay_note) {
        fputs(gap, stdout);
        print_line(YELLOW, "This is a replay of a recording, not this machine.");
    }
}

static void print_remark(const char **gap, enum style style, const struct gpu *gpu,
                         const char *words, const char *reason)
{
    fputs(*gap, stdout);
    *gap = "";
    char *text = xasprintf("%s %s%s%s.", gpu->id, words, reason ? ": " : "", reason ? reason : "");
    print_wrapped(style, 0, text);
    free(text);
}

void overview_print_faults(struct gpus gpus)
{
    const char *gap = "\n";
    array_each (gpu, gpus) {
        bool failed = gpu->health == HEALTH_FAILED;
        if (gpu->health_reason)
            print_remark(&gap, failed ? RED : YELLOW, gpu, failed ? "has failed" : "is degraded",
                         gpu->health_reason);
        if (gpu->cordoned)
            print_remark(&gap, YELLOW, gpu, "is cordoned", gpu->cordoned->reason);
    }
}

void overview_warn_if_unsampled(const struct state *state)
{
    const struct sampler_outcome *sampler = &state->sampler;
    if (sampler->status == RUNTIME_ABSENT)
        complain("NVIDIA's GPUs cannot be sampled: NVML (libnvidia-ml.so.1) is not installed");
    else if (status_is_failing(sampler->status))
        complain("NVIDIA's GPUs could not be sampled: NVML: %s",
                 sampler->error ? sampler->error : KEYWORD(runtime_status, sampler->status));
}

void overview_print(const struct state *state, struct gpus gpus, bool live, struct gpu_briefs awake)
{
    if (state->gpus.count) {
        print_gpus(gpus, live, awake);
        print_summary(state);
    } else {
        print_devices(state->runtimes);
    }
    overview_print_faults(gpus);
    overview_print_warnings(state);
}
