#include "client/environment/steps.h"

#include <stdlib.h>

static bool sets_any(struct variables changes)
{
    array_each (change, changes)
        if (change->value)
            return true;
    return false;
}

struct environment environment_for(const struct allocation *caller, struct logical_devices devices,
                                   struct environment_options options)
{
    struct environment environment = {
        .arena = caller->arena, .caller = caller, .options = options, .devices = devices};
    array_each (device, devices)
        if (!array_find(environment.chosen, id, device->gpu->id))
            *array_add(caller->arena, &environment.chosen) = *device->gpu;
    array_each (gpu, caller->state->gpus)
        if (!array_find(environment.chosen, id, gpu->id) &&
            device_access_can_see(caller->access, gpu))
            *array_add(caller->arena, &environment.others) = *gpu;

    graphics_set(&environment);
    compute_set(&environment);
    if (options.only)
        only_hide_others(&environment);
    if (environment.others.count && !sets_any(environment.changes))
        environment_warn(&environment,
                         "no variable sends a program to %s; the system chooses its GPU",
                         environment.chosen.items[0].name);
    return environment;
}

bool variables_apply(struct variables changes)
{
    array_each (change, changes)
        if (change->value ? setenv(change->name, change->value, 1) : unsetenv(change->name))
            return false;
    return true;
}
