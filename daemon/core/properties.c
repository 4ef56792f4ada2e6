#include "daemon/core/steps.h"

#include <ctype.h>
#include <stdlib.h>

#define DIMENSIONS 3

/* Single-precision cores per multiprocessor, by compute capability times ten. */
static const struct {
    int first, last, cores;
} core_counts[] = {
    {10, 13, 8},   {20, 20, 32}, {21, 21, 48},  {30, 37, 192},   {50, 53, 128},   {60, 60, 64},
    {61, 62, 128}, {70, 80, 64}, {86, 90, 128}, {100, 103, 128}, {110, 110, 128}, {120, 121, 128},
};

#define FIRST_WITH_FP64 13

/* "8.6" gives 86; anything that no chip could report gives 0. */
static int capability_level(const char *text)
{
    char *end = NULL;
    long major = text && isdigit((unsigned char)*text) ? strtol(text, &end, 10) : 0;
    if (major < 1 || major > 99 || end[0] != '.' || !isdigit((unsigned char)end[1]) || end[2])
        return 0;
    return (int)major * 10 + (end[1] - '0');
}

static double cores_per_multiprocessor(int level)
{
    for (size_t i = 0; i < COUNT(core_counts); i++)
        if (level >= core_counts[i].first && level <= core_counts[i].last)
            return core_counts[i].cores;
    return NAN;
}

/* Returns whether the value was wrong. Old drivers answer 0 for what they do not know. */
static bool forget_if_out_of_range(const struct field *field, struct device *device)
{
    struct any_array values = field_values(field, device);
    const struct number *numbers = (const void *)values.items;
    bool possible = field->shape == SHAPE_VALUE || values.count == DIMENSIONS;
    bool nonzero = false;
    for (size_t i = 0; i < values.count; i++) {
        possible &=
            numbers[i].value >= field->property->least && numbers[i].value < field->property->most;
        nonzero |= numbers[i].value != 0;
    }
    if (!possible)
        field_forget(field, device);
    return !possible && nonzero;
}

static bool forget_if_impossible(const struct field *field, struct device *device)
{
    const char **text = field_address(field, device);
    if (text == &device->compute_capability && *text && !capability_level(*text)) {
        *text = NULL;
        return true;
    }
    if (field->schema == &text_schema && field->shape == SHAPE_VALUE && *text && !**text)
        *text = NULL;
    return field->property && field->property->most != 0 && forget_if_out_of_range(field, device);
}

struct device properties_clean(struct arena *arena, const struct known_runtime *runtime,
                               struct device device)
{
    struct texts implausible = {0};
    device.api = runtime->api;
    device.runtime = runtime->name;
    schema_each (field, apis[runtime->api].properties)
        if (forget_if_impossible(field, &device) ||
            (!field_is_known(field, &device) && texts_contain(device.implausible, field->name)))
            *array_add(arena, &implausible) = field->name;
    if (runtime->api != API_CUDA)
        return device;

    int level = capability_level(device.compute_capability);
    device.cores =
        number_of(cores_per_multiprocessor(level) * number_or(device.multiprocessors, NAN));
    device.fp64 = level ? tristate_of(level >= FIRST_WITH_FP64) : UNKNOWN;
    device.implausible = implausible;
    device.instances = (struct mig_instances){0};
    return device;
}
