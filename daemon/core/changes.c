
#include "daemon/core/causes.h"
#include "daemon/core/steps.h"

/* Adds the event, unless `from` and `to` are equal. `gpu` may be NULL. */
static void add_if_changed(struct arena *arena, struct events *events, const struct gpu *gpu,
                           struct event event)
{
    struct event unchanged = event;
    unchanged.to = event.from;
    if (EQUAL(event, &event, &unchanged))
        return;
    if (gpu) {
        event.gpu = gpu->id;
        event.name = gpu->name;
    }
    *array_add(arena, events) = event;
}

/* The same card, and not just another at its address. */
static const struct gpu *find_same(const struct state *state, const struct gpu *gpu)
{
    const struct gpu *found = state_gpu(state, gpu->id);
    return found && text_equal(found->vendor_id, gpu->vendor_id) &&
                   text_equal(found->device_id, gpu->device_id)
               ? found
               : NULL;
}

/* An event for each GPU of `these` that is not among `those`. */
static void compare_presence(struct arena *arena, struct events *events, enum event_type type,
                             const struct state *these, const struct state *those)
{
    array_each (gpu, these->gpus) {
        struct event event = {
            .type = type, .state = gpu->state, .kind = gpu->kind, .vendor = gpu->vendor};
        if (!find_same(those, gpu))
            (type == EVENT_ADDED ? &event.to : &event.from)->gpu = gpu->id;
        add_if_changed(arena, events, gpu, event);
    }
}

static struct event_value value_for(enum event_type type, const struct gpu *gpu)
{
    if (type == EVENT_DRIVER)
        return (struct event_value){.driver = gpu->driver};
    if (type == EVENT_DISPLAY)
        return (struct event_value){.displays = gpu->displays};
    return (struct event_value){.state = gpu->state};
}

static void compare_gpus(struct arena *arena, struct events *events, enum event_type type,
                         const struct state *before, const struct state *after)
{
    array_each (gpu, after->gpus) {
        const struct gpu *old = find_same(before, gpu);
        if (old && type != (gpu->state == STATE_AWAKE ? EVENT_SLEEP : EVENT_WAKE))
            add_if_changed(arena, events, gpu,
                           (struct event){.type = type,
                                          .from = value_for(type, old),
                                          .to = value_for(type, gpu)});
    }
}

struct events changes_of_state(struct arena *arena, const struct state *before,
                               const struct state *after)
{
    struct event power = {
        .type = EVENT_POWER, .from.power = before->power, .to.power = after->power};
    struct event active = {
        .type = EVENT_SWITCH, .from.gpu = before->active, .to.gpu = after->active};
    struct event mode = {.type = EVENT_MODE, .from.mode = before->mode, .to.mode = after->mode};

    struct events events = {0};
    add_if_changed(arena, &events, NULL, power);
    compare_presence(arena, &events, EVENT_REMOVED, before, after);
    compare_presence(arena, &events, EVENT_ADDED, after, before);
    compare_gpus(arena, &events, EVENT_DRIVER, before, after);
    compare_gpus(arena, &events, EVENT_WAKE, before, after);
    compare_gpus(arena, &events, EVENT_DISPLAY, before, after);
    add_if_changed(arena, &events, state_gpu(after, after->active), active);
    add_if_changed(arena, &events, NULL, mode);
    compare_gpus(arena, &events, EVENT_SLEEP, before, after);
    return events;
}

void changes_between_scans(struct arena *arena, struct events *events, const struct scan *before,
                           const struct scan *after, const struct state *state)
{
    static const struct event wake = {
        .type = EVENT_WAKE, .from.state = STATE_ASLEEP, .to.state = STATE_AWAKE};
    static const struct event sleep = {
        .type = EVENT_SLEEP, .from.state = STATE_AWAKE, .to.state = STATE_ASLEEP};
    array_each (gpu, after->gpus) {
        const struct scanned_gpu *old = scan_find_same(before, gpu);
        if (old && scanned_gpu_changed_unseen(old, gpu)) {
            bool napped = gpu->state == STATE_AWAKE;
            add_if_changed(arena, events, state_gpu(state, gpu->id), napped ? sleep : wake);
            add_if_changed(arena, events, state_gpu(state, gpu->id), napped ? wake : sleep);
        }
    }
}

static void add_capability(struct arena *arena, struct event *event, const char *name,
                           const char *from, const char *to)
{
    *array_add(arena, &event->from.capabilities) = (struct capability){name, from};
    *array_add(arena, &event->to.capabilities) = (struct capability){name, to};
}

static struct event compare_devices(struct arena *arena, enum api api, const struct device *before,
                                    const struct device *after)
{
    const char *api_name = KEYWORD(api, api);
    struct event event = {.type = EVENT_CAPABILITY, .platform = (after ? after : before)->platform};
    if (!before || !after) {
        add_capability(arena, &event, api_name, before ? "true" : "false",
                       after ? "true" : "false");
        return event;
    }
    event.cause = phrase_update(arena, before->driver_version, after->driver_version);
    schema_each (field, apis[api].properties) {
        /* A device's place within one of several drivers means nothing to users. */
        bool ignored = field_address(field, after) == &after->index && apis[api].has_drivers;
        ignored |= field_address(field, after) == &after->clock_mhz && device_clock_varies(after);
        if (!ignored && !field_equal(field, before, after))
            add_capability(arena, &event, arena_printf(arena, "%s.%s", api_name, field->name),
                           field_print(arena, field, before), field_print(arena, field, after));
    }
    return event;
}

/* Such a device may be any of several GPUs, so none of them can be said to have gained or lost it.
 */
static bool has_unidentified_device(const struct known_runtime *runtime, const struct gpu *gpu)
{
    array_each (device, runtime->devices)
        if (!device->gpu && !device->error && device->facts.type != DEVICE_CPU && gpu->vendor_id &&
            text_equal(device_vendor_id(&device->facts), gpu->vendor_id))
            return true;
    return false;
}

void changes_of_runtime(struct arena *arena, struct events *events,
                        const struct known_runtime *before, const struct known_runtime *after,
                        const struct state *state)
{
    enum runtime_status from = before->outcome.status;
    enum runtime_status to = after->outcome.status;
    if ((from || before->installed) && status_is_failing(from) != status_is_failing(to))
        *array_add(arena, events) = (struct event){.type = EVENT_RUNTIME,
                                                   .name = before->name,
                                                   .from.status = from ? from : RUNTIME_ABSENT,
                                                   .to.status = to ? to : RUNTIME_ABSENT,
                                                   .api = before->api,
                                                   .error = after->outcome.error};
    array_each (gpu, state->gpus) {
        const struct device *old = answer_device(arena, before, gpu->id);
        const struct device *new = answer_device(arena, after, gpu->id);
        if ((!old && has_unidentified_device(before, gpu)) ||
            (!new &&has_unidentified_device(after, gpu)))
            continue;
        /* Learning something for the first time is not a change. */
        if (old || (new && (before->installed || texts_contain(before->covered, gpu->id))))
            add_if_changed(arena, events, gpu, compare_devices(arena, before->api, old, new));
    }
}
