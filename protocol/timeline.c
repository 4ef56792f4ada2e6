#include "protocol/timeline.h"

static const struct field waker_fields[] = {
    {FIELD(blame, name), .presence = REQUIRED},
    {FIELD_AS("wakes", blame, amount, integer_schema, SHAPE_VALUE)},
};
static const struct schema waker_schema = {STRUCT_SCHEMA(blame, waker_fields)};

static const struct field keeper_fields[] = {
    {FIELD(blame, name), .presence = REQUIRED},
    {FIELD_AS("ms", blame, amount, integer_schema, SHAPE_VALUE)},
    {FIELD(blame, on_battery_ms)},
    {FIELD(blame, watt_hours)},
};
static const struct schema keeper_schema = {STRUCT_SCHEMA(blame, keeper_fields)};

static const struct field user_fields[] = {
    {FIELD_AS("user", blame, name, text_schema, SHAPE_VALUE)},
    {FIELD_AS("ms", blame, amount, integer_schema, SHAPE_VALUE)},
};
static const struct schema user_schema = {STRUCT_SCHEMA(blame, user_fields)};

static const struct field row_fields[] = {
    {FIELD(timeline_row, id), .presence = REQUIRED},
    {FIELD(timeline_row, name)},
    {ENUM_FIELD(timeline_row, kind, gpu_kind)},
    {FIELD(timeline_row, slices), .presence = REQUIRED},
    {FIELD(timeline_row, observed_ms)},
    {FIELD(timeline_row, active_ms)},
    {FIELD(timeline_row, awake_ms)},
    {COUNT_FIELD(timeline_row, busy_ms)},
    {FIELD(timeline_row, busy_slices)},
    {FIELD_AS("used_by", timeline_row, used_by, user_schema, SHAPE_ARRAY), .presence = REQUIRED},
    {FIELD(timeline_row, on_battery_ms)},
    {FIELD(timeline_row, awake_on_battery_ms)},
    {FIELD(timeline_row, battery_watts_awake)},
    {FIELD(timeline_row, battery_watts_asleep)},
    {FIELD(timeline_row, wakes)},
    {FIELD_AS("woken_by", timeline_row, woken_by, waker_schema, SHAPE_ARRAY), .presence = REQUIRED},
    {FIELD_AS("kept_awake_by", timeline_row, kept_awake_by, keeper_schema, SHAPE_ARRAY),
     .presence = REQUIRED},
};
static const struct schema timeline_row_schema = {STRUCT_SCHEMA(timeline_row, row_fields)};

static const struct field timeline_fields[] = {
    {TIME_FIELD(timeline, from)},
    {TIME_FIELD(timeline, to)},
    {FIELD(timeline, replay)},
    {FIELD(timeline, gaps)},
    {ENUM_FIELD(timeline, machine, machine)},
    {ARRAY_FIELD(timeline, gpus, timeline_row), .presence = REQUIRED},
};
const struct schema timeline_schema = {STRUCT_SCHEMA(timeline, timeline_fields),
                                       .name = "timeline"};
