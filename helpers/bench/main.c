/* bench-cuda and bench-opencl: measure one device, for `whichgpu bench`. See docs/bench.md. */
#include "helpers/bench/measure.h"
#include "protocol/codec.h"
#include "protocol/times.h"

#include <string.h>

/* By UUID, else by address, else by name. An index changes with CUDA_VISIBLE_DEVICES. */
static bool is_wanted(const struct probed_device *found, const struct probed_device *wanted)
{
    if (found->device.uuid && wanted->device.uuid)
        return text_equal(found->device.uuid, wanted->device.uuid);
    if (found->pci && wanted->pci) { /* the driver may leave out the domain */
        const char *colon = strchr(wanted->pci, ':');
        return text_equal(found->pci, wanted->pci) || (colon && text_equal(found->pci, colon + 1));
    }
    return found->device.name && text_equal(found->device.name, wanted->device.name);
}

int main(int argc, char **argv)
{
    int64_t duration_ms;
    struct bench_progress reply = {0};
    reply_begin(&bench_progress_schema, &reply, &reply.outcome);
    cJSON *json = argc == 4 ? json_parse(argv[2], strlen(argv[2]), NULL) : NULL;
    if (!cJSON_IsObject(json) || !*argv[1] || !duration_parse(argv[3], &duration_ms))
        reply_usage("bench-API LIBRARY DEVICE-AS-JSON DURATION");

    /* {} matches every device. The index only chooses among devices that match equally well. */
    const struct probed_device *wanted = codec_decode(&reply_arena, &bench_target_schema, json);
    struct probe_answer listing = {0};
    driver_list(&listing, argv[1], (char *[]){NULL});
    const struct device *chosen = NULL;
    array_each (found, listing.devices)
        if ((!json_first(json) || is_wanted(found, wanted)) &&
            (!chosen || found->device.index.value == number_or(wanted->device.index, -1)))
            chosen = &found->device;
    if (!chosen)
        reply_error(RUNTIME_FAILED, "the driver does not offer it to this process");
    figures_measure(&reply, device_open(chosen), (double)duration_ms / SECOND_MS);
    reply_end(RUNTIME_OK);
}
