#include "daemon/core/steps.h"

#include "daemon/core/runtime.h"

/* The cache stores this text, so its form must not change. NULL if the runtime is unknown. */
static const char *describe_setup(struct arena *arena, const struct cache *cache,
                                  struct known_gpus gpus, const struct measurement *result)
{
    const struct known_runtime *runtime =
        runtime_find(cache->runtimes, result->api,
                     apis[result->api].has_drivers ? result->runtime : apis[result->api].title);
    const struct known_gpu *gpu = array_find(gpus, scan.id, result->gpu);
    if (!runtime || !result->gpu || !*result->gpu)
        return NULL;
    return arena_printf(arena, "[%s,%s,%s,%s,%s]", schema_print(arena, &text_schema, &result->gpu),
                        schema_print(arena, &text_schema, gpu ? &gpu->scan.device_id : NULL),
                        schema_print(arena, &driver_schema, gpu ? gpu->scan.driver : NULL),
                        schema_print(arena, &text_schema, &runtime->name),
                        schema_print(arena, &text_schema, &runtime->fingerprint));
}

static struct measurement without_empty_figures(struct measurement result)
{
    schema_each (field, &measurement_schema) {
        const struct figure **figure = field_address(field, &result);
        if (field->schema == &figure_schema && *figure && number_or((*figure)->median, 0) <= 0)
            *figure = NULL;
    }
    return result;
}

void measured_keep(struct arena *arena, struct cache *cache, struct known_gpus gpus,
                   struct measurements results)
{
    struct kept_measurements *kept = &cache->measured;
    array_each (result, results) {
        const char *setup = describe_setup(arena, cache, gpus, result);
        if (!setup)
            continue;
        array_remove_if(old, *kept, text_equal(old->setup, setup));
        array_remove_if(oldest, *kept, kept->count >= ITEM_LIMIT && oldest == kept->items);
        *array_add(arena, kept) = (struct kept_measurement){without_empty_figures(*result), setup};
    }
}

struct measurements measured_list(struct arena *arena, const struct cache *cache,
                                  struct known_gpus gpus, const char *id)
{
    struct measurements results = {0};
    array_each (kept, cache->measured)
        if (text_equal(kept->result.gpu, id) && kept->setup &&
            text_equal(kept->setup, describe_setup(arena, cache, gpus, &kept->result)))
            *array_add(arena, &results) = kept->result;
    return results;
}
