/* How fast each candidate is, on one scale whether it was measured or estimated. */
#include "client/choose/candidate.h"

#include "client/choose/quantity.h"
#include "protocol/vendors.h"

#define FLOPS_PER_LANE_AND_MHZ 2e6 /* a multiply and an add in each cycle */
#define USUAL_CUDA_LANES 128
#define USUAL_CUDA_FP64_SLOWDOWN 64
#define USUAL_AMD_CLOCK_MHZ 1000 /* of a Mac's Radeon under load */
#define CPU "cpu"

/*
 * How many times slower double precision is, from the table of instruction throughput in CUDA's
 * programming guide. Some chips were slowed further when sold as a GeForce.
 */
static const struct {
    int first, last; /* compute capability, in tenths */
    double slowdown, geforce_slowdown;
} cuda_fp64[] = {
    {13, 13, 8, 8},   {20, 20, 2, 8}, {21, 21, 12, 12}, {30, 32, 24, 24}, {35, 37, 3, 24},
    {50, 53, 32, 32}, {60, 60, 2, 2}, {61, 62, 32, 32}, {70, 70, 2, 2},   {72, 75, 32, 32},
    {80, 80, 2, 2},   {90, 90, 2, 2}, {100, 100, 2, 2},
};

/*
 * OpenCL counts compute units, and each vendor decides what one holds. The first row whose prefixes
 * all match is used. A lane that issues two instructions at once counts as two.
 */
static const struct compute_unit {
    const char *maker;
    double lanes, fp64_slowdown;
    const char *version, *name, *device_id;
} compute_units[] = {
    {CPU, 4, 2, .version = "OpenCL 1.0"},           /* a core with SSE */
    {CPU, 8, .fp64_slowdown = 2},                   /* one of two threads on a core with AVX2 */
    {VENDOR_NVIDIA, 8, 8, .version = "OpenCL 1.0"}, /* the first CUDA chips */
    {VENDOR_NVIDIA, USUAL_CUDA_LANES, .fp64_slowdown = USUAL_CUDA_FP64_SLOWDOWN},
    {VENDOR_AMD, 128, 16, .name = "gfx10"}, /* AMD's driver counts RDNA's units in pairs */
    {VENDOR_AMD, 256, 64, .name = "gfx1"},  /* RDNA 3 and later */
    {VENDOR_AMD, 64, 4, .name = "gfx906"},  /* Radeon VII */
    {VENDOR_AMD, 64, 2, .name = "gfx908"},  /* MI100 */
    {VENDOR_AMD, 64, 1, .name = "gfx90a"},  /* MI200 */
    {VENDOR_AMD, 128, 2, .name = "gfx94"},  /* MI300 */
    {VENDOR_AMD, 128, 2, .name = "gfx95"},  /* MI350 */
    {VENDOR_AMD, 64, .fp64_slowdown = 16},
    {VENDOR_INTEL, 16, 1, .device_id = "0bd"}, /* Data Center GPU Max */
    {VENDOR_INTEL, 16, 16, .device_id = "64"}, /* Lunar Lake */
    {VENDOR_INTEL, 16, 16, .device_id = "b0"}, /* Panther Lake */
    {VENDOR_INTEL, 16, 16, .device_id = "e2"}, /* Battlemage */
    {VENDOR_INTEL, 8, 32, .device_id = "7d"},  /* Meteor Lake and Arrow Lake */
    {VENDOR_INTEL, 8, .fp64_slowdown = 4},
    {VENDOR_APPLE, 128, .fp64_slowdown = 1},
};

static double cuda_fp64_slowdown(const struct device *cuda)
{
    int capability = compute_capability_parse(cuda->compute_capability);
    bool geforce = text_contains(cuda->name, "GeForce") && !text_contains(cuda->name, "TITAN");
    for (size_t i = 0; i < COUNT(cuda_fp64); i++)
        if (capability >= cuda_fp64[i].first && capability <= cuda_fp64[i].last)
            return geforce ? cuda_fp64[i].geforce_slowdown : cuda_fp64[i].slowdown;
    return USUAL_CUDA_FP64_SLOWDOWN;
}

static double peak_by_cuda(const struct device *cuda, const struct mig_instance *partition,
                           bool fp64)
{
    double multiprocessors = number_or(cuda->multiprocessors, 0);
    double cores = number_or(cuda->cores, multiprocessors * USUAL_CUDA_LANES);
    if (partition && multiprocessors > 0)
        cores *= number_or(partition->multiprocessors, 0) / multiprocessors;
    return cores * number_or(cuda->clock_mhz, 0) * FLOPS_PER_LANE_AND_MHZ /
           (fp64 ? cuda_fp64_slowdown(cuda) : 1);
}

static bool matches(const char *text, const char *prefix)
{
    return !prefix || text_starts_with(text, prefix);
}

static double peak_by_opencl(const struct candidate *candidate, bool fp64)
{
    const struct device *opencl = candidate->opencl;
    const char *maker = candidate_is_cpu(candidate) ? CPU : vendor_id_from_name(opencl->vendor);
    double clock_mhz =
        device_clock_varies(opencl) ? USUAL_AMD_CLOCK_MHZ : number_or(opencl->clock_mhz, 0);
    for (size_t i = 0; i < COUNT(compute_units); i++) {
        const struct compute_unit *unit = &compute_units[i];
        if (text_equal(unit->maker, maker ? maker : candidate->gpu->vendor_id) &&
            matches(opencl->version, unit->version) && matches(opencl->name, unit->name) &&
            matches(candidate->gpu->device_id, unit->device_id))
            return number_or(opencl->compute_units, 0) * unit->lanes * clock_mhz *
                   FLOPS_PER_LANE_AND_MHZ / (fp64 ? unit->fp64_slowdown : 1);
    }
    return 0;
}

/* CUDA comes first: it knows a chip's cores, while OpenCL's units differ between drivers. */
static double peak_speed(const struct candidate *candidate, bool fp64)
{
    const struct device *cuda = gpu_cuda(candidate->gpu);
    double peak = cuda ? peak_by_cuda(cuda, candidate->logical.partition, fp64) : 0;
    if (peak <= 0 && candidate->opencl)
        peak = peak_by_opencl(candidate, fp64);
    return peak > 0 ? peak : NAN;
}

/*
 * Takes the result through the API that the job will use, else the best through any. One
 * that was measured beside a job says little.
 */
static void take_measured_speed(struct candidate *candidate, const struct needs *needs)
{
    array_each (result, candidate->gpu->measured) {
        const struct figure *figure = needs->fp64 ? result->fp64 : result->fp32;
        double speed = figure && result->busy != YES ? number_or(figure->median, 0) : 0;
        bool is_needed_api =
            needs->api == API_OPENCL
                ? candidate->opencl && text_equal(result->runtime, candidate->opencl->runtime)
                : needs->api == API_CUDA && result->api == API_CUDA;
        if (speed > 0 && (is_needed_api || !candidate->result || speed > candidate->speed)) {
            candidate->result = result;
            candidate->speed = speed;
            if (is_needed_api)
                return;
        }
    }
}

void speeds_assign(struct candidates candidates, const struct needs *needs)
{
    double measured_sum = 0;
    double peak_sum = 0;
    array_each (candidate, candidates) {
        if (candidate->refusal)
            continue;
        double peak = candidate->speed = peak_speed(candidate, needs->fp64);
        take_measured_speed(candidate, needs);
        if (candidate->result && !isnan(peak) && !candidate_is_cpu(candidate)) {
            measured_sum += candidate->speed;
            peak_sum += peak;
        }
    }
    /* No GPU reaches its peak, so estimates are scaled down as far as the measured ones were. */
    array_each (candidate, candidates)
        if (!candidate->result && peak_sum > 0)
            candidate->speed *= measured_sum / peak_sum;
}
