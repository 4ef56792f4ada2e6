#include "protocol/event.h"

static const char *const type_names[EVENT_TYPE_COUNT] = {
    [EVENT_SWITCH] = "switch",   [EVENT_MODE] = "mode",
    [EVENT_ADDED] = "added",     [EVENT_REMOVED] = "removed",
    [EVENT_WAKE] = "wake",       [EVENT_SLEEP] = "sleep",
    [EVENT_DRIVER] = "driver",   [EVENT_CAPABILITY] = "capability",
    [EVENT_RUNTIME] = "runtime", [EVENT_DISPLAY] = "display",
    [EVENT_POWER] = "power",     [EVENT_RESUME] = "resume",
    [EVENT_BUSY] = "busy",       [EVENT_IDLE] = "idle",
    [EVENT_HEALTH] = "health",   [EVENT_CORDON] = "cordon",
    [EVENT_GAP] = "gap",
};
const struct schema event_type_schema = {KEYWORD_SCHEMA(type_names)};

static const struct field capability_fields[] = {
    {FIELD(capability, name)},
    {FIELD_AS("value", capability, value, json_schema, SHAPE_VALUE)},
};
static const struct schema capability_schema = {STRUCT_SCHEMA(capability, capability_fields)};

static const struct field user_time_fields[] = {
    {FIELD(user_time, user)},    {COUNT_FIELD(user_time, uid)}, {TIME_FIELD(user_time, from)},
    {TIME_FIELD(user_time, to)}, {FIELD(user_time, ms)},
};
const struct schema user_time_schema = {STRUCT_SCHEMA(user_time, user_time_fields)};

#define PRESENCE (BIT(EVENT_ADDED) | BIT(EVENT_REMOVED))

/* The rows `from` and `to`, for the given types of event. */
#define CHANGE(member, its_schema, shape, its_presence, types)                                     \
    {FIELD_AS("from", event, from.member, its_schema, shape), its_presence, .only = (types)},      \
    {                                                                                              \
        FIELD_AS("to", event, to.member, its_schema, shape), its_presence, .only = (types)         \
    }

static const struct field event_fields[] = {
    {FIELD_AS("stream", event, stream, stream_schema, SHAPE_VALUE), .presence = REQUIRED},
    {FIELD(event, seq)},
    {TIME_FIELD(event, time)},
    {ENUM_FIELD(event, type, event_type), .presence = REQUIRED},
    {FIELD(event, gpu)},
    {FIELD(event, name)},
    CHANGE(gpu, text_schema, SHAPE_VALUE, NULLABLE, BIT(EVENT_SWITCH) | PRESENCE),
    CHANGE(mode, mode_schema, SHAPE_VALUE, REQUIRED, BIT(EVENT_MODE)),
    CHANGE(state, gpu_state_schema, SHAPE_VALUE, NULLABLE, BIT(EVENT_WAKE) | BIT(EVENT_SLEEP)),
    CHANGE(driver, driver_schema, SHAPE_POINTER, NULLABLE, BIT(EVENT_DRIVER)),
    CHANGE(capabilities, capability_schema, SHAPE_MAP, REQUIRED, BIT(EVENT_CAPABILITY)),
    CHANGE(status, runtime_status_schema, SHAPE_VALUE, REQUIRED, BIT(EVENT_RUNTIME)),
    CHANGE(displays, display_schema, SHAPE_ARRAY, NULLABLE, BIT(EVENT_DISPLAY)),
    CHANGE(power, power_schema, SHAPE_VALUE, REQUIRED, BIT(EVENT_POWER)),
    CHANGE(time, time_schema, SHAPE_VALUE, NULLABLE, BIT(EVENT_RESUME)),
    CHANGE(busy, tristate_schema, SHAPE_VALUE, NULLABLE, BIT(EVENT_BUSY) | BIT(EVENT_IDLE)),
    CHANGE(health, health_schema, SHAPE_VALUE, NULLABLE, BIT(EVENT_HEALTH)),
    CHANGE(cordon, cordon_schema, SHAPE_POINTER, NULLABLE, BIT(EVENT_CORDON)),
    CHANGE(seq, integer_schema, SHAPE_VALUE, REQUIRED, BIT(EVENT_GAP)),
    {FIELD(event, cause)},
    {FIELD(event, certain), .presence = OPTIONAL},
    {ENUM_FIELD(event, state, gpu_state), .only = PRESENCE},
    {ENUM_FIELD(event, kind, gpu_kind), .only = PRESENCE},
    {FIELD(event, vendor), .only = PRESENCE},
    {FIELD(event, platform), .presence = OPTIONAL, .only = BIT(EVENT_CAPABILITY)},
    {ENUM_FIELD(event, api, api), .only = BIT(EVENT_RUNTIME)},
    {FIELD(event, error), .only = BIT(EVENT_RUNTIME)},
    {FIELD(event, clock_step_ms), .presence = OPTIONAL, .only = BIT(EVENT_RESUME)},
    {POINTER_FIELD(event, process, process), .presence = OPTIONAL},
    {ARRAY_FIELD(event, held_by, held_time), .presence = OPTIONAL, .only = BIT(EVENT_SLEEP)},
    {ARRAY_FIELD(event, charges, charge), .presence = OPTIONAL,
     .only = BIT(EVENT_SLEEP) | BIT(EVENT_REMOVED)},
    {COUNT_FIELD(event, ran_ms), .presence = OPTIONAL, .only = BIT(EVENT_IDLE)},
    {ARRAY_FIELD(event, used_by, user_time), .presence = OPTIONAL, .only = BIT(EVENT_IDLE)},
    {FIELD(event, active)},
    {ENUM_FIELD(event, mode, mode), .presence = REQUIRED},
    {FIELD(event, replay), .presence = OPTIONAL},
};
const struct schema event_schema = {STRUCT_SCHEMA(event, event_fields), TAGGED_BY(event, type),
                                    .name = "event"};

static const struct field gap_fields[] = {{FIELD(gap, from)}, {FIELD(gap, to)}};
const struct schema gap_schema = {STRUCT_SCHEMA(gap, gap_fields)};

static const struct field history_fields[] = {
    {ARRAY_FIELD(history, events, event), .presence = REQUIRED},
    {ARRAY_FIELD(history, gaps, gap), .presence = REQUIRED},
    {FIELD(history, next)},
    {FIELD(history, more)},
};
const struct schema history_schema = {STRUCT_SCHEMA(history, history_fields), .name = "history"};
