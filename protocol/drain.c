#include "protocol/drain.h"

#include "protocol/times.h"

#define ENOUGH_READINGS 2

static const struct field drain_fields[] = {
    {TIME_FIELD(drain, from)},
    {TIME_FIELD(drain, to)},
    {FIELD(drain, awake), .presence = REQUIRED},
    {FIELD(drain, asleep), .presence = REQUIRED},
    {FIELD(drain, readings)},
    {FIELD(drain, watts)},
};
const struct schema drain_schema = {STRUCT_SCHEMA(drain, drain_fields)};

static double readings_since(const struct drain *drain, int64_t from)
{
    if (drain->to < from || drain->readings <= 0 || number_or(drain->watts, 0) <= 0)
        return 0;
    double part =
        drain->from < from ? (double)(drain->to - from) / (double)(drain->to - drain->from) : 1;
    return part * (double)drain->readings;
}

static struct number mean_watts(struct drains drains, int64_t from, const char *gpu, bool awake)
{
    double readings = 0;
    double sum = 0;
    array_each (drain, drains) {
        if (texts_contain(awake ? drain->awake : drain->asleep, gpu)) {
            readings += readings_since(drain, from);
            sum += readings_since(drain, from) * drain->watts.value;
        }
    }
    double centiwatts = readings >= ENOUGH_READINGS ? 100 * sum / readings : NAN;
    return number_of(centiwatts < INT32_MAX ? (int32_t)(centiwatts + 0.5) / 100.0 : NAN);
}

/* The rest of the machine may have drawn less meanwhile, but a GPU that is awake saves nothing. */
static struct number watt_hours(const struct timeline_row *row, int64_t ms)
{
    double watts =
        number_or(row->battery_watts_awake, NAN) - number_or(row->battery_watts_asleep, NAN);
    return number_of((watts < 0 ? 0 : watts) * (double)ms / HOUR_MS);
}

void drains_apply(struct drains drains, int64_t from, struct timeline *timeline)
{
    array_each (row, timeline->gpus) {
        row->battery_watts_awake = mean_watts(drains, from, row->id, true);
        row->battery_watts_asleep = mean_watts(drains, from, row->id, false);
        array_each (cause, row->kept_awake_by)
            cause->watt_hours = watt_hours(row, cause->on_battery_ms);
    }
}
