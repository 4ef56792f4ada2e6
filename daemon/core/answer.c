#include "daemon/core/steps.h"

#include "daemon/core/runtime.h"
#include "protocol/pci.h"

/* 00:00.0 is the host bridge. Drivers give it when they do not know the address. */
static bool is_gpu_address(const char *text)
{
    char address[PCI_ADDRESS_SIZE];
    return pci_address_parse(text, address) && !text_equal(address, "0000:00:00.0");
}

static struct known_devices clean_devices(struct arena *arena, const struct known_runtime *runtime,
                                          struct probed_devices reported)
{
    struct known_devices devices = {0};
    array_each (probed, reported)
        if (devices.count < ITEM_LIMIT)
            *array_add(arena, &devices) = (struct known_device){
                .facts = properties_clean(arena, runtime, probed->device),
                .pci = is_gpu_address(probed->pci) ? probed->pci : NULL,
                .drm_node = probed->drm_node,
                .instance_uuid = probed->instance_uuid,
                .error = probed->error,
            };
    return devices;
}

/* Drivers answer "no device" or "unknown error" when they may not open one. */
static bool was_denied(const struct known_runtime *runtime, const struct probe_answer *fact,
                       struct known_gpus gpus)
{
    bool denied = fact->denied;
    array_each (gpu, gpus)
        denied |= gpu->scan.accessible == NO && runtime_serves(runtime, gpu);
    return denied && fact->outcome.status == RUNTIME_OK && !fact->devices.count;
}

static void keep_last_known(struct arena *arena, const struct known_runtime *before, const char *id,
                            struct known_runtime *runtime)
{
    array_each (old, before->devices) {
        if (!text_equal(old->gpu, id))
            continue;
        struct known_device *kept = array_add(arena, &runtime->devices);
        *kept = *old;
        kept->kept_from = old->kept_from ? old->kept_from : before->probed_at;
    }
    if (texts_contain(before->covered, id))
        *array_add(arena, &runtime->covered) = id;
}

/*
 * This is judged when the answer comes, since an answer that outlasts a driver proves nothing.
 * CUDA's emulator, which needs no driver, has no address.
 */
static void note_unseen_drivers(struct known_runtime *runtime, struct known_gpus gpus)
{
    array_each (device, runtime->devices) {
        const struct known_gpu *gpu = array_find(gpus, scan.id, device->gpu);
        device->driver_unseen = apis[runtime->api].vendor_id && device->pci && gpu &&
                                !gpu->scan.driver && !gpu->api_only;
    }
}

static void replace_devices(struct arena *arena, struct known_runtime *runtime,
                            const struct probe_answer *fact, struct known_gpus gpus)
{
    const struct known_runtime before = *runtime;
    runtime->devices = clean_devices(arena, runtime, fact->devices);
    runtime->covered = (struct texts){0};
    join_devices(arena, runtime->devices, gpus);
    note_unseen_drivers(runtime, gpus);

    bool partial = fact->denied;
    array_each (device, runtime->devices)
        partial |= device->error != NULL;
    array_each (gpu, gpus) {
        /* An answer that is silent on a GPU proves nothing if the driver could not ask it. */
        bool doubtful = fact->outcome.status == RUNTIME_OK && runtime_serves(&before, gpu) &&
                        (partial || gpu->scan.accessible == NO);
        if (doubtful && !runtime_device(runtime, gpu->scan.id))
            keep_last_known(arena, &before, gpu->scan.id, runtime);
        else
            *array_add(arena, &runtime->covered) = gpu->scan.id;
    }
}

void answer_take(struct arena *arena, struct known_runtime *runtime,
                 const struct probe_answer *fact, struct known_gpus gpus, int64_t now_ms)
{
    runtime->outcome = fact->outcome;
    if (fact->outcome.status == RUNTIME_UNKNOWN)
        runtime->outcome.status = RUNTIME_FAILED;
    if (was_denied(runtime, fact, gpus)) {
        runtime->outcome.status = RUNTIME_DENIED;
        runtime->outcome.error = "no permission to open the GPU's device files";
    }
    enum runtime_status expected = runtime_status_of_missing_file(runtime);
    runtime->found_anyway = expected && fact->outcome.status != expected;
    if (status_is_failing(runtime->outcome.status))
        return;

    replace_devices(arena, runtime, fact, gpus);
    runtime->answer = runtime->outcome;
    runtime->basis = runtime->plan.basis;
    runtime->probed_at = now_ms;
    runtime->installed = false;
}

struct probe_answer answer_repeat(struct arena *arena, const struct known_runtime *runtime)
{
    struct probe_answer fact = {runtime->api, runtime->name, .outcome = runtime->outcome};
    array_each (known, runtime->devices)
        *array_add(arena, &fact.devices) = (struct probed_device){
            known->facts, known->pci, known->instance_uuid, known->error, known->drm_node};
    return fact;
}

const struct device *answer_device(struct arena *arena, const struct known_runtime *runtime,
                                   const char *gpu_id)
{
    const struct known_device *first = runtime_device(runtime, gpu_id);
    if (!first)
        return NULL;
    struct device *device = arena_new(arena, struct device);
    *device = first->facts;

    /* CUDA lists a partitioned GPU only through its partitions, whose sizes are not the GPU's. */
    array_each (part, runtime->devices)
        if (!apis[runtime->api].has_drivers && part->instance_uuid && text_equal(part->gpu, gpu_id))
            *array_add(arena, &device->instances) =
                (struct mig_instance){part->instance_uuid, part->facts.name, part->facts.index,
                                      part->facts.multiprocessors, part->facts.memory_bytes};
    if (device->instances.count)
        device->multiprocessors = device->cores = device->memory_bytes = (struct number){0};
    return device;
}
