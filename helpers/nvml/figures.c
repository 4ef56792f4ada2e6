/* A card's live figures. What the driver does not report stays unknown. */
#include "helpers/nvml/card.h"

#include "protocol/times.h"

#define STRUCT_VERSION(value, number) (sizeof(value) | (number) << 24)

const char *device_text(struct arena *arena, int (*get)(nvml_device, char *, unsigned),
                        nvml_device device)
{
    char text[128] = "";
    bool known = get && get(device, text, sizeof text - 1) == NVML_SUCCESS;
    return known ? arena_text(arena, text) : NULL;
}

/* The old call counts the driver's reserve as used. nvidia-smi does not, so the new goes first. */
static int read_memory(nvml_device device, struct live *live)
{
    struct nvml_memory_v2 v2 = {.version = STRUCT_VERSION(v2, 2U)};
    struct nvml_memory memory;
    int code = NVML_SUCCESS;
    if (NVML_TRY(memory_v2, device, &v2))
        memory = (struct nvml_memory){v2.total, v2.free, v2.used};
    else if (!nvml.memory || (code = nvml.memory(device, &memory)) != NVML_SUCCESS)
        return code;
    live->memory_used_bytes = number_of((double)memory.used);
    live->memory_free_bytes = number_of((double)memory.free);
    live->memory_total_bytes = number_of((double)memory.total);
    return code;
}

static int read_load(nvml_device device, struct live *live)
{
    struct nvml_utilization percent;
    int code = nvml.utilization ? nvml.utilization(device, &percent) : NVML_NOT_FOUND;
    if (code == NVML_SUCCESS)
        live->utilization_percent = number_of(percent.gpu);
    return code;
}

void card_update_energy(struct card *card)
{
    unsigned long long millijoules;
    bool known = NVML_TRY(energy, card->device, &millijoules);
    card->energy_joules = number_of(known ? (double)millijoules / 1000 : NAN);
}

int card_read_figures(const struct card *card, struct live *live, bool brief)
{
    int memory_code = read_memory(card->device, live);
    int load_code = read_load(card->device, live);
    if (memory_code == NVML_GPU_IS_LOST || load_code == NVML_GPU_IS_LOST)
        return NVML_GPU_IS_LOST;
    if (memory_code == NVML_RESET_REQUIRED || load_code == NVML_RESET_REQUIRED)
        return NVML_RESET_REQUIRED;
    /* Working cards give this for a single query too. */
    if (memory_code == NVML_UNKNOWN_ERROR && load_code == NVML_UNKNOWN_ERROR)
        return NVML_UNKNOWN_ERROR;

    live->sampled_at = wall_clock_ms();
    if (brief)
        return NVML_SUCCESS;
    unsigned celsius, milliwatts, mhz, percent;
    if (NVML_TRY(temperature, card->device, NVML_TEMPERATURE_GPU, &celsius))
        live->temperature_celsius = number_of(celsius);
    if (NVML_TRY(power, card->device, &milliwatts))
        live->power_watts = number_of(milliwatts / 1000.0);
    if (NVML_TRY(power_limit, card->device, &milliwatts))
        live->power_limit_watts = number_of(milliwatts / 1000.0);
    if (NVML_TRY(clock, card->device, NVML_CLOCK_GRAPHICS, &mhz))
        live->clock_mhz = number_of(mhz);
    if (NVML_TRY(fan, card->device, &percent))
        live->fan_percent = number_of(percent);
    live->energy_joules = card->energy_joules;
    return NVML_SUCCESS;
}

void partition_read_figures(struct arena *arena, nvml_device device, struct partition *partition)
{
    struct live live = {0};
    read_memory(device, &live);
    *partition = (struct partition){.uuid = device_text(arena, nvml.uuid, device),
                                    .name = device_text(arena, nvml.name, device),
                                    .memory_used_bytes = live.memory_used_bytes,
                                    .memory_free_bytes = live.memory_free_bytes,
                                    .memory_total_bytes = live.memory_total_bytes};
}
