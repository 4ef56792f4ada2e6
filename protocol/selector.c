#include "protocol/selector.h"

#include "protocol/pci.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LOWEST_MODEL_NUMBER 100

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool has_prefix(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word(const char *word, const char *text)
{
    return word && strcasecmp(word, text) == 0;
}

static char *without_spaces(const char *text)
{
    char *copy = xstrdup(text ? text : "");
    char *end = copy;
    for (const char *at = copy; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    return copy;
}

bool selector_is_uuid(const char *text)
{
    return (has_prefix(text, "GPU-") || has_prefix(text, "MIG-")) && text[4];
}

static bool is_cuda_index(const char *text)
{
    return has_prefix(text, "cuda:") && is_number(text + 5);
}

/* As in CUDA_VISIBLE_DEVICES, the start of a UUID will do. */
static bool names_cuda_device(struct number index, const char *uuid, const char *text)
{
    if (is_cuda_index(text))
        return index.known && index.value == strtod(text + 5, NULL);
    return selector_is_uuid(text) && has_prefix(uuid, text);
}

static bool by_id(const struct gpu *gpu, const char *text)
{
    char address[PCI_ADDRESS_SIZE];
    return is_word(gpu->id, text) ||
           (pci_address_parse(text, address) && text_equal(gpu->id, address));
}

static bool by_cuda(const struct gpu *gpu, const char *text)
{
    const struct device *cuda = gpu_cuda(gpu);
    for (size_t i = 0; gpu->live && i < gpu->live->partitions.count; i++)
        if (names_cuda_device((struct number){0}, gpu->live->partitions.items[i].uuid, text))
            return true;
    if (!cuda)
        return false;
    array_each (instance, cuda->instances)
        if (names_cuda_device(instance->index, instance->uuid, text))
            return true;
    return names_cuda_device(cuda->index, cuda->uuid, text);
}

static bool by_role(const struct gpu *gpu, const char *text)
{
    return gpu->active && is_word("active", text);
}

static bool by_kind(const struct gpu *gpu, const char *text)
{
    static const char *const short_names[] = {
        [KIND_INTEGRATED] = "igpu", [KIND_DISCRETE] = "dgpu", [KIND_EXTERNAL] = "egpu"};
    return is_word(KEYWORD(gpu_kind, gpu->kind), text) ||
           (gpu->kind < COUNT(short_names) && is_word(short_names[gpu->kind], text));
}

/* Tried only if no GPU is discrete. */
static bool by_being_external(const struct gpu *gpu, const char *text)
{
    return gpu->kind == KIND_EXTERNAL && by_kind(&(struct gpu){.kind = KIND_DISCRETE}, text);
}

static bool by_vendor(const struct gpu *gpu, const char *text)
{
    return is_word(gpu->vendor, text);
}

static bool by_name(const struct gpu *gpu, const char *text)
{
    return text_contains(gpu->name, text);
}

/* "rtx4060" and "NVIDIA  GeForce" are parts of "GeForce RTX 4060" too. */
static bool loosely_contains(const struct gpu *gpu, const char *whole, const char *part)
{
    char *wanted = without_spaces(part);
    char *name = without_spaces(whole);
    size_t skipped = gpu->vendor && has_prefix(wanted, gpu->vendor) ? strlen(gpu->vendor) : 0;
    bool found = wanted[skipped] && text_contains(name, wanted + skipped);
    free(wanted);
    free(name);
    return found;
}

static bool by_loose_name(const struct gpu *gpu, const char *text)
{
    return loosely_contains(gpu, gpu->name, text);
}

/* The names that other tools print: the database's, each API's, or just "10de:2335". */
static bool by_raw_name(const struct gpu *gpu, const char *text)
{
    char *ids = xasprintf("%s:%s", gpu->vendor_id ? gpu->vendor_id : "",
                          gpu->device_id ? gpu->device_id : "");
    bool found = loosely_contains(gpu, gpu->pci_name, text) ||
                 (gpu->device_id && strchr(text, ':') && text_contains(text, ids));
    free(ids);
    api_each (api)
        array_each (device, gpu->devices[api])
            found |= loosely_contains(gpu, device->name, text) ||
                     loosely_contains(gpu, device->board_name, text);
    return found;
}

const char *selector_fault(const char *selector)
{
    char *text = without_spaces(selector);
    const char *fault = NULL;
    if (!*text)
        fault = "give an id, a kind, a vendor or part of a name";
    else if (is_number(text) && strtoll(text, NULL, 10) < LOWEST_MODEL_NUMBER)
        fault = "every tool numbers GPUs differently; give an id, cuda:N or part of a name";
    else if (has_prefix(text, "cuda:") && !is_cuda_index(text))
        fault = "cuda: takes a device number, as in cuda:0";
    free(text);
    return fault;
}

bool selector_needs_probes(const char *selector)
{
    char *text = without_spaces(selector);
    bool needs = selector_is_uuid(text) || is_cuda_index(text);
    free(text);
    return needs;
}

struct gpus selector_match(struct arena *arena, struct gpus gpus, const char *selector)
{
    static bool (*const rules[])(const struct gpu *gpu, const char *text) = {
        by_id,     by_cuda, by_role,       by_kind,     by_being_external,
        by_vendor, by_name, by_loose_name, by_raw_name,
    };
    struct gpus matches = {.known = true};
    const char *text = text_trim(arena_text(arena, selector));
    for (size_t i = 0; *text && i < COUNT(rules) && !matches.count; i++)
        array_each (gpu, gpus)
            if (rules[i](gpu, text))
                *array_add(arena, &matches) = *gpu;
    return matches;
}
