/* Live figures from sysfs. These reads wake a GPU; NVIDIA's figures come from NVML instead. */
#include "daemon/platform.h"

#include "daemon/linux/files.h"
#include "daemon/linux/holders/sysfs_files.h"
#include "protocol/vendors.h"

#include <unistd.h>

#define SAMPLE_MS 100
#define LARGEST_DUTY 255

/* Intel's drivers give counters where amdgpu gives rates. */
struct counters {
    double time_ms, idle_ms, microjoules;
};

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

/* Drivers give 0 for a counter that the card lacks, and for a limit that is not set. */
static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static double read_idle_ms(const struct scanned_gpu *gpu)
{
    double idle_ms = file_number(gpu->syspath, "tile0/gt0/gtidle/idle_residency_ms");
    array_each (node, gpu->nodes) {
        struct path card = path_of("%s/drm/%s", gpu->syspath, *node);
        idle_ms = either(idle_ms, file_number(card.text, "power/rc6_residency_ms"));
    }
    return positive(idle_ms); /* it stays 0 where idling is disabled */
}

static struct counters read_counters(const struct scanned_gpu *gpu, const char *sensors)
{
    double idle_ms = read_idle_ms(gpu);
    double microjoules = either(positive(file_number(sensors, "energy1_input")),  /* the card's */
                                positive(file_number(sensors, "energy2_input"))); /* the chip's */
    return (struct counters){(double)uv_hrtime() / 1e6, idle_ms, microjoules};
}

static void sample_counters(const struct scanned_gpu *gpu, const char *sensors, struct live *live)
{
    struct counters before = read_counters(gpu, sensors);
    if (isnan(before.idle_ms) && isnan(before.microjoules))
        return;
    uv_sleep(SAMPLE_MS);
    struct counters after = read_counters(gpu, sensors);
    live->energy_joules = number_of(after.microjoules / 1e6);

    double elapsed_ms = after.time_ms - before.time_ms;
    double idle_percent = 100 * (after.idle_ms - before.idle_ms) / elapsed_ms;
    double milliwatts = (after.microjoules - before.microjoules) / elapsed_ms;
    if (idle_percent >= 0)
        live->utilization_percent = number_of(idle_percent > 100 ? 0 : 100 - (int)idle_percent);
    if (milliwatts >= 0)
        live->power_watts = number_of((double)(int64_t)milliwatts / 1e3);
}

static double read_clock_mhz(const struct scanned_gpu *gpu, const char *sensors)
{
    double mhz = either(file_number(sensors, "freq1_input") / 1e6,
                        file_number(gpu->syspath, "tile0/gt0/freq0/act_freq"));
    array_each (node, gpu->nodes)
        mhz = either(
            mhz, file_number(path_of("%s/drm/%s", gpu->syspath, *node).text, "gt_act_freq_mhz"));
    return mhz;
}

/* The limit on sustained power is `max` for Intel's drivers, where they have both. */
static double read_power_limit_watts(const char *sensors)
{
    static const char *const files[] = {"power1_max", "power1_cap", "power2_max", "power2_cap"};
    double microwatts = NAN;
    for (size_t i = 0; i < COUNT(files) && isnan(microwatts); i++)
        microwatts = positive(file_number(sensors, files[i]));
    return microwatts / 1e6;
}

/* The duty cycle reads 0 on some cards whose fan turns, and above 0 on some that have stopped it.
 */
static void read_fan(const char *sensors, struct live *live)
{
    double rpm = file_number(sensors, "fan1_input");
    double duty = file_number(sensors, "pwm1");
    live->fan_rpm = number_of(rpm);
    if (duty <= LARGEST_DUTY && (isnan(rpm) || (rpm > 0) == (duty > 0)))
        live->fan_percent = number_of((int)(100 * duty / LARGEST_DUTY + 0.5));
}

struct live *platform_live(struct arena *arena, const struct scanned_gpu *gpu, bool wake)
{
    const char *device = gpu->syspath;
    if (!device ||
        (!wake && text_starts_with(file_line(device, "power/runtime_status").text, "suspend")))
        return NULL;
    int marker = open(path_of("%s/" SYSFS_MARKER, device).text, READ_FLAGS);
    struct path hwmon = hwmon_folder(device);
    const char *sensors = hwmon.text;
    double millidegrees =
        either(file_number(sensors, "temp1_input"), file_number(sensors, "temp2_input"));
    double microwatts =
        either(file_number(sensors, "power1_average"), file_number(sensors, "power1_input"));

    struct live *live = arena_new(arena, struct live);
    live->utilization_percent = number_of(file_number(device, "gpu_busy_percent"));
    live->memory_used_bytes = number_of(file_number(device, "mem_info_vram_used"));
    live->memory_total_bytes = number_of(file_number(device, "mem_info_vram_total"));
    live_derive_free_memory(live);
    if (gpu->shared_memory_bytes.known) /* an APU, whose programs also get the system's memory */
        live->memory_free_bytes =
            number_of(number_or(live->memory_free_bytes, NAN) + gpu->shared_memory_bytes.value -
                      file_number(device, "mem_info_gtt_used"));
    live->temperature_celsius = number_of(millidegrees / 1e3);
    live->power_watts = number_of(microwatts / 1e6);
    live->power_limit_watts = number_of(read_power_limit_watts(sensors));
    live->clock_mhz = number_of(read_clock_mhz(gpu, sensors));
    read_fan(sensors, live);
    if (text_equal(gpu->vendor_id, VENDOR_INTEL))
        sample_counters(gpu, sensors, live);
    if (marker >= 0)
        close(marker);
    return live;
}
