#include "daemon/core/steps.h"

#include "protocol/pci.h"
#include "protocol/vendors.h"

#include <string.h>
#include <strings.h>

typedef bool match_test(const struct known_gpu *gpu, const struct known_device *device);

const char *device_vendor_id(const struct device *device)
{
    /* Apple's OpenCL reports numbers of its own, so the name goes first. */
    const char *by_name = vendor_id_from_name(device->vendor);
    if (apis[device->api].vendor_id)
        return apis[device->api].vendor_id;
    return by_name ? by_name : vendor_name(device->vendor_id) ? device->vendor_id : NULL;
}

/* CUDA writes GPU- before a UUID, and the other APIs do not. */
static const char *bare_uuid(const char *uuid)
{
    return text_starts_with(uuid, "GPU-") ? uuid + 4 : uuid;
}

static bool has_uuid(const struct known_gpu *gpu, const struct known_device *device)
{
    return gpu->uuid && device->facts.uuid &&
           strcasecmp(bare_uuid(gpu->uuid), bare_uuid(device->facts.uuid)) == 0;
}

static bool has_node(const struct known_gpu *gpu, const struct known_device *device)
{
    return device->drm_node && texts_contain(gpu->scan.nodes, device->drm_node);
}

/* A vendor's own API offers nothing but that vendor's GPUs. */
static bool is_of_vendor_api(const struct known_device *device)
{
    return apis[device->facts.api].vendor_id != NULL;
}

static bool has_vendor(const struct known_gpu *gpu, const struct known_device *device)
{
    const char *vendor_id =
        gpu->scan.vendor_id ? gpu->scan.vendor_id : vendor_id_from_name(gpu->scan.vendor);
    /* Without a kernel driver, CUDA's "device" is its emulator. */
    bool reachable =
        !gpu->scan.guest && (!is_of_vendor_api(device) || gpu->scan.driver || gpu->api_only);
    return reachable && vendor_id && text_equal(vendor_id, device_vendor_id(&device->facts));
}

static const char *name_of(const struct known_gpu *gpu)
{
    return gpu->api_name ? gpu->api_name : gpu->scan.name;
}

static bool has_vendor_and_name(const struct known_gpu *gpu, const struct known_device *device)
{
    return has_vendor(gpu, device) && device->facts.name && name_of(gpu) &&
           strcasecmp(device->facts.name, name_of(gpu)) == 0;
}

/* "Radeon Pro 560X" is "AMD Radeon Pro 560X Compute Engine"; "G96CM [GeForce 9600M GT]" too. */
static bool has_vendor_and_like_name(const struct known_gpu *gpu, const struct known_device *device)
{
    return has_vendor(gpu, device) && (text_contains(device->facts.name, name_of(gpu)) ||
                                       text_contains(name_of(gpu), device->facts.name));
}

/* Drivers for the GPU of a system on a chip give no address, and often a vendor with no id. */
static bool is_on_the_chip(const struct known_gpu *gpu, const struct known_device *device)
{
    return gpu->scan.kind == KIND_INTEGRATED && gpu->scan.driver && !gpu->scan.vendor_id &&
           !device_vendor_id(&device->facts);
}

/* How many GPUs match; `id` is that of one of them. */
static int count_matches(struct known_gpus gpus, const struct known_device *device,
                         match_test *matches, const char **id)
{
    int count = 0;
    array_each (gpu, gpus) {
        if (matches(gpu, device)) {
            *id = gpu->scan.id;
            count++;
        }
    }
    return count;
}

/* As count_matches. AMD's OpenCL gives an address without its domain. */
static int count_at_address(struct known_gpus gpus, const struct known_device *device,
                            const char *address, const char **id)
{
    bool has_domain = strchr(device->pci, ':') != strrchr(device->pci, ':');
    int count = 0;
    array_each (gpu, gpus) {
        if (has_domain ? text_equal(gpu->scan.id, address)
                       : text_equal(strchr(gpu->scan.id, ':'), strchr(address, ':'))) {
            *id = gpu->scan.id;
            count++;
        }
    }
    return count;
}

static bool is_gpu(const struct known_device *device)
{
    return !device->error && (is_of_vendor_api(device) || device->facts.type == DEVICE_GPU);
}

static const char *identify(struct arena *arena, const struct known_device *device,
                            struct known_gpus gpus)
{
    const char *id = NULL;
    char address[PCI_ADDRESS_SIZE];
    bool has_address = pci_address_parse(device->pci, address);
    int at_address = has_address ? count_at_address(gpus, device, address, &id) : 0;
    if (at_address == 1 || count_matches(gpus, device, has_node, &id) == 1 ||
        count_matches(gpus, device, has_uuid, &id) == 1)
        return id;
    if (!is_gpu(device) || at_address > 1)
        return NULL;
    if (has_address)
        return arena_text(arena, address);
    bool unseen = is_of_vendor_api(device) && !count_matches(gpus, device, has_vendor, &id);
    return unseen ? device->facts.uuid : NULL;
}

/* A name is weak evidence: it counts only if one GPU fits the device, and one device the GPU. */
static void join_by_likeness(struct arena *arena, struct known_devices devices,
                             struct known_gpus gpus, match_test *matches)
{
    struct texts guesses = {0};
    array_each (device, devices) {
        const char *id = NULL;
        bool open = !device->gpu && !device->pci && is_gpu(device);
        bool single = open && count_matches(gpus, device, matches, &id) == 1;
        *array_add(arena, &guesses) = single ? id : NULL;
    }
    for (size_t i = 0; i < guesses.count; i++) {
        int rivals = 0;
        for (size_t other = 0; guesses.items[i] && other < guesses.count; other++)
            rivals += other != i && guesses.items[other] == guesses.items[i];
        if (guesses.items[i] && !rivals && !array_find(devices, gpu, guesses.items[i]))
            devices.items[i].gpu = guesses.items[i];
    }
}

static match_test *const likenesses[] = {has_vendor_and_name, has_vendor_and_like_name, has_vendor};

void join_devices(struct arena *arena, struct known_devices devices, struct known_gpus gpus)
{
    array_each (device, devices)
        if (!device->gpu && !device->error && device->facts.type != DEVICE_CPU)
            device->gpu = identify(arena, device, gpus);
    for (size_t i = 0; i < COUNT(likenesses); i++)
        join_by_likeness(arena, devices, gpus, likenesses[i]);
    join_by_likeness(arena, devices, gpus, is_on_the_chip);
}

static bool is_same_model(const struct scanned_gpu *a, const struct scanned_gpu *b)
{
    return a->device_id && text_equal(a->device_id, b->device_id) &&
           text_equal(a->vendor_id, b->vendor_id) && text_equal(a->name, b->name);
}

/* By its strongest likeness to any GPU. One twin may have learned a name that the other has not. */
static bool may_be(const struct known_device *device, const struct known_gpu *gpu,
                   struct known_gpus gpus)
{
    if (device->gpu || device->pci || !is_gpu(device) || !has_vendor(gpu, device))
        return false;
    for (size_t i = 0; i < COUNT(likenesses); i++) {
        const char *id = NULL;
        if (!count_matches(gpus, device, likenesses[i], &id))
            continue;
        return likenesses[i](gpu, device) ||
               is_same_model(&gpu->scan, &array_find(gpus, scan.id, id)->scan);
    }
    return false;
}

static void keep_common_facts(struct device *common, const struct device *other)
{
    schema_each (field, apis[common->api].properties)
        if (!field_equal(field, common, other))
            field_forget(field, common);
}

enum tristate join_ambiguous(struct known_devices devices, struct known_gpus gpus,
                             const struct known_gpu *gpu, struct device *common)
{
    const struct known_device *first = NULL;
    size_t device_count = 0;
    array_each (device, devices) {
        if (!may_be(device, gpu, gpus))
            continue;
        if (device_count++ == 0)
            *common = (first = device)->facts;
        keep_common_facts(common, &device->facts);
    }
    if (!first)
        return NO;

    size_t gpu_count = 0;
    array_each (rival, gpus)
        gpu_count += may_be(first, rival, gpus) && !array_find(devices, gpu, rival->scan.id);
    common->ambiguous = true;
    common->index = (struct number){0};
    bool all_offered = device_count > 1 && device_count >= gpu_count;
    return all_offered && common->api == API_OPENCL ? YES : UNKNOWN;
}
