#include "daemon/linux/names/pci_names.h"

#include "daemon/linux/files.h"
#include "daemon/linux/names/pci_database.h"
#include "daemon/linux/parse.h"
#include "protocol/vendors.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_RECORD_BYTES 1024

/* The value in a line such as "model name : AMD Ryzen", near the start of a file in /proc. */
static const char *read_value(struct arena *arena, const char *path, const char *key,
                              bool *incomplete)
{
    char *text = name_source_load(path, FIRST_RECORD_BYTES, incomplete);
    const char *value = parse_field(text, key);
    if (value) {
        value += strspn(value, ": \t");
        value = arena_printf(arena, "%.*s", (int)strcspn(value, "\n"), value);
    }
    free(text);
    return value;
}

static struct name_sources look_up_chip(struct pci_names *names,
                                        const struct pci_function *function,
                                        const struct scanned_gpu *gpu)
{
    struct arena *arena = &names->arena;
    bool is_amd = text_equal(gpu->vendor_id, VENDOR_AMD);
    double revision = is_amd ? file_number(gpu->syspath, "revision") : NAN;
    struct path key = path_of("%s:%s:%g", gpu->vendor_id, gpu->device_id, revision);
    const struct remembered_name *known = array_find(names->chips, key, key.text);
    if (known)
        return known->sources;

    struct pci_entry entry = pci_database_find(arena, function->vendor, function->device, revision);
    struct name_sources sources = {
        .vendor_id = arena_text(arena, gpu->vendor_id),
        .vendor = entry.vendor ? parse_product_name(arena_text(arena, entry.vendor)) : NULL,
        .device = function->device,
        .pci_entry = entry.device,
        .amdgpu_entry = entry.amdgpu,
    };
    if (is_amd && gpu->kind == KIND_INTEGRATED)
        sources.processor = read_value(arena, "/proc/cpuinfo", "model name", &entry.incomplete);
    if (!entry.incomplete)
        *array_add(arena, &names->chips) =
            (struct remembered_name){arena_text(arena, key.text), sources};
    return sources;
}

/* Reading NVIDIA's file wakes the card, so it is read only if the card is on and cannot sleep. */
static const char *look_up_nvidia_model(struct pci_names *names, const struct scanned_gpu *gpu)
{
    struct path key = path_of("%s %s", gpu->id, gpu->device_id);
    const struct remembered_name *known = array_find(names->cards, key, key.text);
    if (known)
        return known->sources.nvidia_model;
    const char *path = gpu->syspath;
    if (!driver_is(gpu->driver, "nvidia") ||
        (file_exists(path, "power/control") && !file_is(path, "power/control", "on")) ||
        (file_exists(path, "power/runtime_status") &&
         !file_is(path, "power/runtime_status", "active")) ||
        text_starts_with(file_line(path, "power_state").text, "D3"))
        return NULL;

    bool incomplete = false; /* only a model is remembered anyway */
    const char *model =
        read_value(&names->arena, path_of("/proc/driver/nvidia/gpus/%s/information", gpu->id).text,
                   "Model:", &incomplete);
    if (model)
        *array_add(&names->arena, &names->cards) =
            (struct remembered_name){arena_text(&names->arena, key.text), {.nvidia_model = model}};
    return model;
}

void pci_names_fill(struct pci_names *names, struct arena *arena,
                    const struct pci_function *function, struct scanned_gpu *gpu)
{
    struct name_sources sources = look_up_chip(names, function, gpu);
    sources.nvidia_model = look_up_nvidia_model(names, gpu);
    if (vendor_name(gpu->vendor_id))
        sources.vendor = vendor_name(gpu->vendor_id);
    gpu->name = model_name(arena, &sources);
    gpu->pci_name = sources.pci_entry;
    gpu->vendor = sources.vendor;
}
