/* Every parser of plain text gets the same input: what the system writes, and what people type. */
#include "base/text.h"

#include "client/choose/quantity.h"
#include "client/terminal/format.h"
#include "daemon/linux/holders/fdinfo.h"
#include "daemon/linux/names/model_name.h"
#include "daemon/linux/parse.h"
#include "protocol/selector.h"
#include "protocol/times.h"
#include "protocol/vendors.h"
#include "protocol/vulkan.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const char gpus_text[] =
    "[{\"id\":\"0000:01:00.0\",\"name\":\"GeForce \\u001b[9600M GT\",\"vendor\":\"NVIDIA\","
    "\"vendor_id\":\"10de\",\"kind\":\"discrete\",\"active\":true,\"driver\":null,\"a.b\":1.5,"
    "\"cuda\":{\"index\":0,\"uuid\":\"GPU-0a1b\",\"instances\":[{\"index\":1,\"uuid\":\"MIG-2c\"}]}"
    ","
    "\"displays\":[{\"name\":\"DP-1\"},{\"name\":\"DP-2\"}],\"opencl\":[]},"
    "{\"id\":\"fe004000.gpu\",\"name\":\"Mali\",\"vendor\":null,\"kind\":null,\"cuda\":null}]";

static cJSON *gpus;

static void sysfs(char *text)
{
    struct switcheroo_client client;
    parse_number(text);
    parse_number(parse_field(text, "Uid:"));
    parse_profile(text);
    parse_switcheroo(text, "0000:01:00.0", &client);
    INSIST(!(fdinfo_parse(text, true).memory_bytes < 0));
    const char *device = parse_device_link(text);
    INSIST(!device || text_starts_with(device, "/dev/"));
}

static void os_release(char *text)
{
    struct arena arena = {0};
    struct texts words = parse_distribution(&arena, text);
    array_each (word, words)
        INSIST(**word && !strpbrk(*word, " \t\r\n\"'"));
    arena_free(&arena);
}

static void icd(char *text)
{
    const char *library = parse_icd(text);
    INSIST(!library || (*library && !strpbrk(library, "\r\n")));
}

static void manifest(char *text)
{
    struct arena arena = {0};
    const char *library = vulkan_manifest_parse(&arena, "/folder/a.json", text).library;
    INSIST(!library || *library == '/' || (*library && !strchr(library, '/')));
    INSIST(vulkan_manifests_are_twins(text, text));
    arena_free(&arena);
}

static void product_name(char *text)
{
    static const char *const vendor_ids[] = {VENDOR_AMD, VENDOR_NVIDIA, VENDOR_SIS};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(vendor_ids); i++) {
        model_name(&arena, &(struct name_sources){vendor_ids[i], text, 0xfff0, .pci_entry = text});
        model_name(&arena, &(struct name_sources){vendor_ids[i], .amdgpu_entry = text});
        model_name(&arena, &(struct name_sources){vendor_ids[i], .processor = text});
    }
    arena_free(&arena);

    size_t length = strlen(text);
    INSIST(strlen(parse_product_name(text)) <= length);
}

static void pci_address(char *text)
{
    char address[PCI_ADDRESS_SIZE];
    char again[PCI_ADDRESS_SIZE];
    if (pci_address_parse(text, address))
        INSIST(pci_address_parse(address, again) && text_equal(address, again));
    INSIST(gpu_id_compare(text, text) == 0);
    vendor_id_from_name(text);
}

static void selector(char *text)
{
    struct arena arena = {0};
    struct gpus all = {0};
    json_each (gpu, gpus)
        *array_add(&arena, &all) = *DECODE(&arena, gpu, gpu);
    struct gpus matches =
        selector_fault(text) ? (struct gpus){0} : selector_match(&arena, all, text);
    selector_needs_probes(text);
    array_each (gpu, matches)
        INSIST(array_find(all, id, gpu->id));
    arena_free(&arena);
}

static void format(char *text)
{
    char *expanded = format_expand(text, json_first(gpus));
    INSIST(strchr(text, '\033') || !strchr(expanded, '\033'));
    free(expanded);
    free(format_fault(text, &gpu_schema));
    free(format_fault(text, NULL));
}

static void times(char *text)
{
    char written[TIMESTAMP_SIZE];
    int64_t ms;
    int64_t read_back;
    if (duration_parse(text, &ms))
        INSIST(ms >= 0 && ms <= 36600 * DAY_MS);
    if (timestamp_parse(text, &ms) && ms >= 0 && ms < 100 * NOW_MS)
        INSIST(timestamp_parse(timestamp_format(ms, written), &read_back) && read_back == ms);
}

static void quantities(char *text)
{
    double bytes;
    uint64_t count;
    INSIST(!size_parse(text, &bytes) || bytes >= 0);
    count_parse(text, &count);
    INSIST(compute_capability_parse(text) >= -1);
}

static void any_name(char *text)
{
    char *printable = text_to_printable(text);
    INSIST(text_is_utf8(printable, strlen(printable)) && !strpbrk(printable, "\033\r\n\177"));
    free(printable);
    cJSON *value = json_new_string(text);
    fuzz_insist_printable(value);
    cJSON_Delete(value);
}

static void loader_cache(const uint8_t *data, size_t size)
{
    char *cache = memcpy(xcalloc(size + 1, 1), data, size);
    const char *path = parse_loader_cache(cache, size, "libcuda.so.1");
    INSIST(!path || (path >= cache && path + strlen(path) <= cache + size));
    free(cache);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const readers[])(char *text) = {
        sysfs,  os_release, icd,        product_name, pci_address, selector,
        format, times,      quantities, any_name,     manifest,
    };
    if (!gpus)
        gpus = cJSON_Parse(gpus_text);
    for (size_t i = 0; i < COUNT(readers); i++) {
        char *text = xstrndup((const char *)data, size);
        readers[i](text);
        free(text);
    }
    loader_cache(data, size);
    return 0;
}
