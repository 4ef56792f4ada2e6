#include "client/commands/needs.h"

#include "client/arguments/suggest.h"
#include "client/choose/quantity.h"
#include "protocol/limits.h"

#include <string.h>

const struct flag needs_flags[] = {
    {"--api", "cuda|opencl|vulkan|rocm", "the GPU must support this API"},
    {"--fp64", NULL, "the GPU must have double precision"},
    {"--min-memory", "SIZE", "minimum total memory, such as 8G or 512M"},
    {"--min-free", "SIZE", "minimum memory that is free and unclaimed"},
    {"--min-cc", "X.Y", "minimum CUDA compute capability, such as 8.6"},
    {"--idle", NULL, "the GPU must have no job and no claim"},
    {"--count", "N", "this many GPUs, on one NUMA node if possible"},
    {"--prefer", "performance|battery", "the fastest GPU, or the one that costs least power"},
    {0},
};

static double flag_bytes(const struct arguments *arguments, const char *name)
{
    const char *size = flag_text(arguments, name);
    double bytes = 0;
    if (size && !size_parse(size, &bytes))
        fail(EXIT_USAGE, "%s needs a size such as 8G or 512M, not '%s'", name, size);
    /* A small number without a unit, such as 8 or 8192, is surely not meant as bytes. */
    if (size && bytes > 0 && bytes < (double)MIB && !strpbrk(size, "bBkKmMgGtT"))
        fail(EXIT_USAGE, "%s '%s' needs a unit, as in 8G or 512M", name, size);
    return bytes;
}

/* ROCm has no probe, and so is none of the APIs: the kernel tells which GPUs it offers. */
static void parse_api(struct needs *needs, const char *text)
{
    const char *names[API_COUNT] = {[API_COUNT - 1] = "rocm"};
    api_each (api)
        names[api - 1] = KEYWORD(api, api);
    int chosen = 1 + choice_parse("API", text, names, API_COUNT);
    needs->rocm = chosen == API_COUNT;
    needs->api = needs->rocm ? API_UNKNOWN : (enum api)chosen;
}

struct needs needs_parse(const struct arguments *arguments)
{
    static const char *const preferences[] = {"performance", "battery"};
    struct needs needs = {.fp64 = flag_given(arguments, "--fp64"),
                          .idle = flag_given(arguments, "--idle"),
                          .memory_bytes = flag_bytes(arguments, "--min-memory"),
                          .free_bytes = flag_bytes(arguments, "--min-free")};
    if (flag_given(arguments, "--api"))
        parse_api(&needs, flag_text(arguments, "--api"));

    const char *preference = flag_text(arguments, "--prefer");
    if (preference)
        needs.preference =
            PREFER_PERFORMANCE +
            (unsigned)choice_parse("preference", preference, preferences, COUNT(preferences));

    const char *capability = flag_text(arguments, "--min-cc");
    needs.compute_capability = capability ? compute_capability_parse(capability) : 0;
    if (needs.compute_capability < 0)
        fail(EXIT_USAGE, "--min-cc needs a compute capability such as 8.6, not '%s'", capability);

    const char *count = flag_text(arguments, "--count");
    int64_t number = 0;
    if (count && (!number_parse(count, &number) || number < 1))
        fail(EXIT_USAGE, "--count needs a number of GPUs, 1 or more, not '%s'", count);
    needs.count = number < INT32_MAX ? (size_t)number : INT32_MAX;
    return needs;
}
