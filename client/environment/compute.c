/* The variables that limit CUDA and ROCm to the chosen devices. */
#include "client/environment/steps.h"

#include "protocol/vendors.h"

#include <inttypes.h>

static struct logical_devices chosen_for(const struct environment *environment,
                                         enum numbering numbering)
{
    struct logical_devices devices = {0};
    array_extend(environment->arena, &devices, environment->devices);
    array_remove_if(device, devices, device->numbering != numbering);
    return devices;
}

/* One list has one form, since a program that reads it may expect that. */
static bool needs_indexes(const struct environment *environment, struct logical_devices devices)
{
    array_each (device, devices)
        if (!device->uuid)
            return true;
    return environment->options.by_index && devices.count;
}

static const char *number_text(struct arena *arena, int64_t number)
{
    return arena_printf(arena, "%" PRId64, number);
}

/* With --only, an empty list hides them all. */
static bool needs_list(const struct environment *environment, struct logical_devices devices,
                       const char *vendor_id)
{
    return devices.count ||
           (environment->options.only && array_find(environment->others, vendor_id, vendor_id));
}

/* CUDA leaves out a card that it cannot reach, and that moves the numbers after it. */
static void warn_of_lost_cards(struct environment *environment, struct logical_devices by_address,
                               struct logical_devices chosen)
{
    size_t passed = 0;
    array_each (device, by_address) {
        array_each (one, chosen)
            passed += one->gpu == device->gpu;
        if (passed < chosen.count && faults_find(device->gpu->faults, FAULT_LOST))
            environment_warn(environment,
                             "%s is lost and CUDA may no longer count it, so a number may name "
                             "another card than the chosen one",
                             device->gpu->id);
    }
}

/* Indexes are by PCI address, as nvidia-smi's are: CUDA's own order is by speed. */
static void set_cuda(struct environment *environment)
{
    struct logical_devices devices = chosen_for(environment, NUMBERED_BY_CUDA);
    struct allocation by_address = *environment->caller;
    bool by_index = needs_indexes(environment, devices);
    if (by_index) {
        by_address.cuda =
            number_for_cuda(by_address.arena, by_address.state, by_address.access, true);
        environment_set(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        warn_of_lost_cards(environment, by_address.cuda, devices);
    }
    struct texts entries = {0};
    array_each (device, devices) {
        if (device->partition && environment->options.by_index)
            environment_warn(environment, "a MIG partition has no number, so it keeps its UUID");
        *array_add(environment->arena, &entries) =
            by_index && !device->partition
                ? number_text(environment->arena, allocation_find(&by_address, device->gpu).index)
                : device->uuid;
    }
    if (needs_list(environment, devices, VENDOR_NVIDIA))
        environment_set_list(environment, "CUDA_VISIBLE_DEVICES", entries, ",");
}

static void set_rocm(struct environment *environment)
{
    struct arena *arena = environment->arena;
    struct logical_devices devices = chosen_for(environment, NUMBERED_BY_ROCM);
    bool by_index = needs_indexes(environment, devices);
    struct texts entries = {0};
    struct texts positions = {0};
    array_each (device, devices) {
        *array_add(arena, &entries) = by_index ? number_text(arena, device->index) : device->uuid;
        *array_add(arena, &positions) = number_text(arena, device - devices.items);
    }
    if (needs_list(environment, devices, VENDOR_AMD))
        environment_set_list(environment, "ROCR_VISIBLE_DEVICES", entries, ",");
    if (!devices.count)
        return;
    /* These count among what is left. HIP obeys CUDA's variable unless its own is set. */
    if (environment_get(environment, "HIP_VISIBLE_DEVICES") ||
        environment_get(environment, "CUDA_VISIBLE_DEVICES"))
        environment_set_list(environment, "HIP_VISIBLE_DEVICES", positions, ",");
    if (environment_get(environment, "GPU_DEVICE_ORDINAL"))
        environment_set_list(environment, "GPU_DEVICE_ORDINAL", positions, ",");
}

void compute_set(struct environment *environment)
{
    set_cuda(environment);
    set_rocm(environment);
}
