#include "client/choose/allocation.h"

#include "protocol/selector.h"
#include "protocol/vendors.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CUDA_VARIABLE "CUDA_VISIBLE_DEVICES"

static bool has_prefix(const char *text, const char *prefix, size_t length)
{
    return text && strncasecmp(text, prefix, length) == 0;
}

/* CUDA reads "1gpu" as 1; ROCm does not. */
static int64_t parse_index(enum numbering numbering, const char *entry)
{
    char *end;
    long long index = strtoll(entry, &end, 10);
    return end == entry || index < 0 || (*end && numbering != NUMBERED_BY_CUDA) ? -1 : index;
}

static struct logical_device *find_by_number(struct logical_devices devices, const char *entry)
{
    array_each (device, devices)
        if (device->number >= 0 && device->number == parse_index(device->numbering, entry))
            return device;
    return NULL;
}

/* The start of a UUID is enough if it is unique. A GPU's UUID names its first partition. */
static struct logical_device *find_by_uuid(struct logical_devices devices, const char *start,
                                           size_t length)
{
    struct logical_device *found = NULL;
    array_each (device, devices) {
        const struct device *cuda = gpu_cuda(device->gpu);
        bool own = has_prefix(device->uuid, start, length);
        if (!own && !(cuda && has_prefix(cuda->uuid, start, length)))
            continue;
        if (found && (own || found->gpu != device->gpu))
            return NULL;
        found = found ? found : device;
    }
    return found;
}

/* CUDA shows a process only some of the MIG partitions, so the probe may not have seen this one. */
static struct logical_device *find_parent(struct logical_devices devices, const char *entry)
{
    const char *older_form = entry + strlen("MIG-"); /* MIG-GPU-uuid/instance/instance */
    if (has_prefix(older_form, "GPU-", 4))
        return find_by_uuid(devices, older_form, strcspn(older_form, "/"));

    /* Otherwise it is known only if exactly one GPU has partitions. */
    struct logical_device *found = NULL;
    array_each (device, devices) {
        if (device->partition && found && found->gpu != device->gpu)
            return NULL;
        found = found || !device->partition ? found : device;
    }
    return found;
}

static struct logical_device *find_entry(struct arena *arena, struct logical_devices devices,
                                         const char *entry)
{
    if (!selector_is_uuid(entry))
        return find_by_number(devices, entry);

    struct logical_device *device = find_by_uuid(devices, entry, strlen(entry));
    if (device || !has_prefix(entry, "MIG-", 4))
        return device;
    device = find_parent(devices, entry);
    bool are_all_known = device && device->gpu->live && device->gpu->live->partitions.count;
    if (!device || device->requested || (are_all_known && !has_prefix(entry, "MIG-GPU-", 8)))
        return NULL;
    struct mig_instance *partition = arena_new(arena, struct mig_instance);
    device->uuid = partition->uuid = entry;
    device->partition = partition;
    return device;
}

/* Whether an entry that matched nothing might still be this one of `count` devices. */
static bool might_name(const char *entry, const struct logical_device *device, size_t count)
{
    if (has_prefix(entry, "MIG-", 4) && device->partition)
        return true;
    if (selector_is_uuid(entry))
        return !device->uuid &&
               (device->numbering == NUMBERED_BY_CUDA ? !gpu_cuda(device->gpu)
                                                      : !device->rocm && !strchr(entry + 4, '-'));
    int64_t index = parse_index(device->numbering, entry);
    return device->index < 0 && index >= 0 && index < (int64_t)count;
}

/* Hides the devices that `variable` does not list. An invalid or repeated entry ends the list. */
static void apply(const struct allocation *allocation, struct logical_devices devices,
                  const char *variable, bool meant_for_them)
{
    char *rest = arena_text(allocation->arena, allocation->variable(variable));
    const char *unmatched = NULL;
    array_each (device, devices)
        device->position = rest ? -1 : device->number;
    if (!rest)
        return;

    for (int64_t position = 0; rest; position++) {
        const char *entry = text_trim(strsep(&rest, ","));
        struct logical_device *device = find_entry(allocation->arena, devices, entry);
        unmatched = device ? NULL : entry;
        if (!device || device->position >= 0)
            break;
        device->position = position;
        device->requested |= meant_for_them;
    }
    array_each (device, devices) {
        if (device->position < 0 && !device->hidden_by) {
            device->hidden_by = variable;
            device->undecided = unmatched && might_name(unmatched, device, devices.count);
        }
    }
}

struct allocation allocation_read(struct arena *arena, const struct state *state,
                                  char *(*variable)(const char *name))
{
    bool by_pci_address = text_equal(variable("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
    struct device_access access = device_access_read(arena, state);
    struct logical_devices cuda = number_for_cuda(arena, state, access, by_pci_address);
    struct logical_devices rocm = number_for_rocm(arena, state, access);
    struct allocation allocation = {arena, state, variable, access, cuda, rocm};

    array_each (device, cuda)
        device->number = device->index;
    apply(&allocation, cuda, CUDA_VARIABLE, true);

    /* ROCr filters first. HIP and OpenCL then each choose among what it left, numbered again. */
    array_each (device, rocm)
        device->number = device->index;
    apply(&allocation, rocm, "ROCR_VISIBLE_DEVICES", true);
    array_each (device, rocm)
        device->number = device->position;
    if (variable("HIP_VISIBLE_DEVICES"))
        apply(&allocation, rocm, "HIP_VISIBLE_DEVICES", true);
    else
        apply(&allocation, rocm, CUDA_VARIABLE, !cuda.count);
    apply(&allocation, rocm, "GPU_DEVICE_ORDINAL", true);
    return allocation;
}

static bool is_better(const struct logical_device *a, const struct logical_device *b)
{
    if (!a->hidden_by != !b->hidden_by)
        return !a->hidden_by;
    return a->partition && b->partition &&
           number_or(a->partition->memory_bytes, 0) > number_or(b->partition->memory_bytes, 0);
}

struct logical_device allocation_find(const struct allocation *allocation, const struct gpu *gpu)
{
    const struct logical_device *best = NULL;
    array_each (device, allocation->cuda)
        if (device->gpu == gpu && (!best || is_better(device, best)))
            best = device;
    array_each (device, allocation->rocm)
        if (device->gpu == gpu && (!best || is_better(device, best)))
            best = device;
    if (best)
        return *best;

    /* An NVIDIA GPU that CUDA does not count cannot be on the list. */
    bool hidden = text_equal(gpu->vendor_id, VENDOR_NVIDIA) && allocation->variable(CUDA_VARIABLE);
    return (struct logical_device){
        .gpu = gpu, .index = -1, .hidden_by = hidden ? CUDA_VARIABLE : NULL};
}

struct logical_devices allocation_parts(const struct allocation *allocation, const struct gpu *gpu)
{
    struct logical_devices parts = {0};
    array_extend(allocation->arena, &parts, allocation->cuda);
    array_extend(allocation->arena, &parts, allocation->rocm);
    array_remove_if(part, parts, part->gpu != gpu || part->hidden_by);
    return parts;
}

struct logical_devices allocation_match(const struct allocation *allocation, const char *selector)
{
    struct logical_devices matches = {0};
    if (selector_is_uuid(selector)) {
        array_extend(allocation->arena, &matches, allocation->cuda);
        array_extend(allocation->arena, &matches, allocation->rocm);
        array_remove_if(device, matches, !has_prefix(device->uuid, selector, strlen(selector)));
    } else if (selector_needs_probes(selector)) {
        /* As `list` shows them, whatever CUDA_DEVICE_ORDER says. */
        struct logical_devices usual =
            number_for_cuda(allocation->arena, allocation->state, allocation->access, false);
        int64_t index = parse_index(NUMBERED_BY_CUDA, strchr(selector, ':') + 1);
        for (size_t i = 0; i < usual.count; i++)
            if (usual.items[i].index == index)
                *array_add(allocation->arena, &matches) = allocation->cuda.items[i];
    }
    return matches;
}

bool allocation_excludes(const struct allocation *allocation, const struct gpu *gpu)
{
    struct logical_device device = allocation_find(allocation, gpu);
    return device.hidden_by && !device.undecided;
}
