/* The signs of a fault that NVML offers. A fault's message stays the same while it lasts. */
#include "helpers/nvml/card.h"

#include "protocol/nvidia_faults.h"
#include "protocol/times.h"

#define EVENTS_PER_SAMPLE 256
#define SLOWDOWN_HOLD_MS 2000 /* slowing down cools the card, so the sign comes and goes */
#define HOT_CELSIUS 70

static nvml_events events;

void cards_listen_for_xids(struct cards cards)
{
    if (!nvml.events_register || !nvml.events_wait || !NVML_TRY(events_create, &events))
        return;
    array_each (card, cards)
        if (card->open_error == NVML_SUCCESS)
            nvml.events_register(card->device, NVML_EVENT_XID, events);
}

static void note_xid(struct arena *arena, struct card *card, unsigned long long number)
{
    const struct fault *fault = fault_of_xid(number);
    if (fault && !array_find(card->xids, message, fault->message))
        *array_add(arena, &card->xids) = *fault;
}

void cards_collect_xids(struct arena *arena, struct cards cards)
{
    struct nvml_event event;
    for (int taken = 0; events && taken < EVENTS_PER_SAMPLE; taken++) {
        if (nvml.events_wait(events, &event, 0) != NVML_SUCCESS)
            return;
        array_each (card, cards)
            if (card->device == event.device && event.type & NVML_EVENT_XID)
                note_xid(arena, card, event.data);
    }
}

void card_update_memory_faults(struct card *card)
{
    unsigned long long errors;
    unsigned corrected, uncorrected, pending, failed;
    if (NVML_TRY(ecc_errors, card->device, NVML_ERRORS_UNCORRECTED, NVML_ERRORS_SINCE_LOAD,
                 &errors))
        card->has_ecc_errors = errors > 0;
    if (NVML_TRY(remapped_rows, card->device, &corrected, &uncorrected, &pending, &failed)) {
        card->remap_pending = pending;
        card->remap_failed = failed;
    } else if (NVML_TRY(retirement_pending, card->device, &pending)) { /* before Ampere */
        card->retirement_pending = pending;
    }
}

/* A laptop's firmware also uses the thermal slowdown by software to save power. */
static bool is_cool(const struct card *card)
{
    unsigned celsius;
    return NVML_TRY(temperature, card->device, NVML_TEMPERATURE_GPU, &celsius) &&
           celsius < HOT_CELSIUS;
}

static void update_slowdowns(struct card *card, int64_t now_ms)
{
    unsigned long long reasons;
    if (!NVML_TRY(slowdowns, card->device, &reasons))
        return;
    if (reasons & NVML_SLOWED_THERMAL_BY_HARDWARE ||
        (reasons & NVML_SLOWED_THERMAL_BY_SOFTWARE && !is_cool(card)))
        card->thermal_until_ms = now_ms + SLOWDOWN_HOLD_MS;
    if (reasons & NVML_SLOWED_BY_POWER_BRAKE)
        card->power_brake_until_ms = now_ms + SLOWDOWN_HOLD_MS;
}

/* This is a state, so unlike an Xid error it is not missed between samplers. */
static void update_recovery_action(struct card *card)
{
    struct nvml_field field = {.id = NVML_FIELD_RECOVERY_ACTION};
    if (NVML_TRY(fields, card->device, 1, &field) && field.code == NVML_SUCCESS)
        card->recovery_action = number_of(field.value.unsigned_int);
}

void card_read_faults(struct arena *arena, struct card *card, int error, struct gpu_sample *sample)
{
    int64_t now_ms = steady_clock_ms();
    if (error == NVML_SUCCESS)
        update_slowdowns(card, now_ms);
    if (card->open_error == NVML_SUCCESS)
        update_recovery_action(card);
    const struct {
        bool present;
        struct fault fault;
    } signs[] = {
        {error == NVML_GPU_IS_LOST, {FAULT_LOST, HEALTH_FAILED, "it has fallen off the bus"}},
        {error == NVML_UNKNOWN_ERROR,
         {FAULT_LOST, HEALTH_FAILED, "the driver cannot reach it (NVML error 999)"}},
        {card->remap_failed,
         {FAULT_REMAP, HEALTH_FAILED, "a bad row of its memory could not be remapped"}},
        {card->has_ecc_errors,
         {FAULT_ECC, HEALTH_DEGRADED, "it has had uncorrected ECC errors since the driver loaded"}},
        {card->remap_pending,
         {FAULT_REMAP, HEALTH_DEGRADED, "a row remap is pending until it is reset"}},
        {card->retirement_pending,
         {FAULT_REMAP, HEALTH_DEGRADED, "a page retirement is pending until it is reset"}},
        {now_ms < card->thermal_until_ms,
         {FAULT_THERMAL, HEALTH_DEGRADED, "it is too hot, and is in thermal slowdown"}},
        {now_ms < card->power_brake_until_ms,
         {FAULT_POWER_BRAKE, HEALTH_DEGRADED, "the machine's power brake is slowing it down"}},
    };

    unsigned action = (unsigned)number_or(card->recovery_action, 0);
    const struct fault *recovery =
        fault_of_recovery_action(!action && error == NVML_RESET_REQUIRED ? RECOVERY_RESET : action);
    if (recovery)
        *array_add(arena, &sample->faults) = *recovery;
    sample->needs_no_recovery = error == NVML_SUCCESS && card->recovery_action.known && !action;
    for (size_t i = 0; i < COUNT(signs); i++)
        if (signs[i].present)
            *array_add(arena, &sample->faults) = signs[i].fault;
    /* An Xid error is reported once. The daemon remembers it. */
    array_extend(arena, &sample->faults, card->xids);
    card->xids = (struct faults){0};
}
