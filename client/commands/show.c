#include "base/buffer.h"
#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/render/benchmark.h"
#include "client/render/overview.h"
#include "client/render/properties.h"
#include "client/terminal/output.h"
#include "client/terminal/units.h"

#include <stdio.h>

static const char *support_text(const struct gpu *gpu, enum api api)
{
    if (gpu->supports[api] != UNKNOWN)
        return gpu->supports[api] == YES ? "yes" : "no";
    if (!gpu_awaits_api(gpu, api))
        return "not looked for on this system";
    return gpu->state == STATE_ASLEEP ? "not known yet; 'whichgpu refresh --wake' asks"
                                      : "not known yet";
}

/* "yes: compute capability 8.9, 24 multiprocessors" */
static void print_support(const struct gpu *gpu, enum api api)
{
    static const struct device none;
    const struct device *device = gpu->devices[api].count ? gpu->devices[api].items : &none;
    const char *version = device->api_version ? device->api_version : device->version;
    struct number units =
        device->multiprocessors.known ? device->multiprocessors : device->compute_units;
    struct buffer text = {0};
    buffer_add_text(&text, support_text(gpu, api));
    if (device->compute_capability)
        buffer_printf(&text, ": compute capability %s", device->compute_capability);
    else if (version)
        buffer_printf(&text, ": %s", version);
    if (units.known)
        buffer_printf(&text, ", %.0f %s", units.value,
                      device->multiprocessors.known ? "multiprocessors" : "compute units");
    property_text(apis[api].title, text.data);
    buffer_free(&text);
}

static void print_general(const struct gpu *gpu, const char *reason)
{
    property_print("State", PLAIN, "%s%s", or_unknown(KEYWORD(gpu_state, gpu->state)),
                   gpu->state == STATE_AWAKE && gpu->can_sleep ? ", and can sleep" : "");
    if (gpu->active)
        property_print("Active", GREEN, "yes: %s", or_unknown(reason));
    else
        property_text("Active", "no");
    property_print("Kind", PLAIN, "%s%s", or_unknown(KEYWORD(gpu_kind, gpu->kind)),
                   gpu->guest ? ", passed to a virtual machine" : "");
    if (gpu->device_id)
        property_print("Vendor", PLAIN, "%s (%s:%s)", or_unknown(gpu->vendor),
                       or_unknown(gpu->vendor_id), gpu->device_id);
    else
        property_text("Vendor", or_unknown(gpu->vendor));
    if (gpu->cordoned)
        property_print(
            "Cordoned", YELLOW, "since %s%s%s", human_local_time(gpu->cordoned->since).text,
            gpu->cordoned->reason ? ": " : "", gpu->cordoned->reason ? gpu->cordoned->reason : "");
    if (gpu->health)
        property_print("Health", gpu->health_reason ? RED : PLAIN, "%s%s%s",
                       KEYWORD(health, gpu->health), gpu->health_reason ? ": " : "",
                       gpu->health_reason ? gpu->health_reason : "");
    if (gpu->busy == YES)
        property_text("Jobs", human_number(gpu->jobs).text);
    struct driver unnamed = {.name = gpu_driver_is_unseen(gpu) ? "not visible" : "none"};
    struct driver driver = gpu->driver ? *gpu->driver : unnamed;
    property_print("Driver", PLAIN, "%s %s", driver.name, driver.version ? driver.version : "");
    if (gpu->memory_bytes.known)
        property_text("Memory", human_bytes(gpu->memory_bytes.value).text);
    if (gpu->cores.known)
        property_text("Cores", human_number(gpu->cores).text);
    if (!gpu->displays.count)
        property_text("Displays", gpu->displays.known ? "none" : "unknown");
    array_each (display, gpu->displays)
        property_print(display == gpu->displays.items ? "Displays" : "", PLAIN, "%s%s",
                       or_unknown(display->name), display->builtin ? " (built in)" : "");
    api_each (api)
        print_support(gpu, api);
    if (gpu->probed_at)
        property_print("Probed", gpu->stale ? YELLOW : PLAIN, "%s%s",
                       human_age(gpu->probed_at).text,
                       gpu->stale ? "; stale: it could not be confirmed since" : "");
}

static void print_device(enum api api, const struct device *device)
{
    putchar('\n');
    if (apis[api].has_drivers)
        print_line(CYAN, "  %s on %s", apis[api].title,
                   or_unknown(device->platform ? device->platform : device->runtime));
    else
        print_line(CYAN, "  %s device %s", apis[api].title, human_number(device->index).text);
    properties_print(apis[api].properties, device);
    array_each (instance, device->instances) {
        property_print("MIG partition", PLAIN, "cuda:%s %s %s", human_number(instance->index).text,
                       instance->name ? instance->name : "", instance->uuid);
        property_print("", PLAIN, "%s multiprocessors, %s",
                       human_number(instance->multiprocessors).text,
                       human_bytes(number_or(instance->memory_bytes, NAN)).text);
    }
}

static void print_measured(struct measurements results)
{
    array_each (result, results) {
        putchar('\n');
        print_line(CYAN, "  Measured through %s", or_unknown(result->runtime));
        property_print("When", PLAIN, "%s%s", human_age(result->time).text,
                       result->busy == YES ? ", while it was busy" : "");
        for (size_t i = 0; i < FIGURE_COUNT; i++) {
            const struct figure *figure = figure_of(result, &figure_kinds[i]);
            if (figure && figure->median.known)
                property_text(figure_kinds[i].title,
                              human_si(figure->median.value, figure_kinds[i].unit).text);
        }
    }
}

static void print_details(const struct gpu *gpu)
{
    bool titled = false;
    api_each (api) {
        array_each (device, gpu->devices[api]) {
            if (!titled) {
                putchar('\n');
                print_line(BOLD, "Details of %s", gpu->id);
            }
            titled = true;
            print_device(api, device);
        }
    }
}

/* Every GPU's summary comes before the first long list. */
static void print_gpus(struct gpus gpus, const char *reason)
{
    if (!gpus.count)
        puts("No GPU found.");
    array_each (gpu, gpus) {
        if (gpu != gpus.items)
            putchar('\n');
        print_title(gpu->name, gpu->id);
        print_general(gpu, reason);
        print_measured(gpu->measured);
    }
    array_each (gpu, gpus)
        print_details(gpu);
}

static void print_other_devices(struct runtimes runtimes)
{
    array_each (runtime, runtimes) {
        array_each (other, runtime->devices) {
            putchar('\n');
            print_title(other->device.name, other->id);
            if (runtime->api != API_UNKNOWN)
                print_device(runtime->api, &other->device);
            property_text("Error", other->error);
            print_measured(other->measured);
        }
    }
}

static int run(const struct arguments *arguments)
{
    const char *template = flag_format(arguments, &gpu_schema);
    const char *selector = selector_checked(arguments->operands[0]);
    struct connection *connection = daemon_connect(arguments);
    selector = ask_card_of_partition(arguments->arena, connection, selector);
    cJSON *reply = ask_json(connection, "state", params_with("wait", true));
    connection_close(connection);
    const struct state *state = DECODE(arguments->arena, state, reply);
    struct gpus gpus = gpus_select(arguments->arena, state, selector);
    if (arguments->json) {
        gpus_print_json(gpus, json_get(reply, KEY(state, gpus)), KEY(gpu, id));
    } else if (template) {
        json_each (gpu, json_get(reply, KEY(state, gpus)))
            if (array_find(gpus, id, json_string(gpu, KEY(gpu, id))))
                print_formatted(template, gpu);
    } else {
        print_gpus(gpus, state->reason);
        if (!selector)
            print_other_devices(state->runtimes);
        overview_print_warnings(state);
    }
    cJSON_Delete(reply);
    return EXIT_YES;
}

const struct command show_command = {
    .name = "show",
    .summary = "Show everything known about a GPU, or about all",
    .operands = "[GPU]",
    .flags = {format_flags},
    .run = run,
};
