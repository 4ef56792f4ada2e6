/* Whether a GPU is awake, asleep or off, or has failed to wake. */
#include "daemon/linux/devices/sysfs_gpu.h"

#include "daemon/linux/failures.h"

#define READINGS_PER_FIRMWARE_CALL 10

static double read_counter(const struct scanned_gpu *gpu, const char *name)
{
    return file_number(gpu->syspath, name);
}

static enum gpu_state failed_to_wake(struct arena *arena, struct sysfs_gpu *gpu,
                                     struct scanned_gpu *now, const char *sign)
{
    *array_add(arena, &now->faults) = (struct fault){FAULT_WAKE_FAILED, HEALTH_FAILED, sign};
    gpu->in_transit = true;
    return STATE_UNKNOWN;
}

/* Beside a built-in display, vga_switcheroo may cut the power without runtime power management. */
static bool may_be_switched_off(const struct sysfs_gpu *gpu, const struct scanned_gpu *now,
                                bool has_panel)
{
    return now->guest || (has_panel && now->sleep_allowed == NO && !gpu->has_slept);
}

/* PCI has had the file only since Linux 5.11. ACPI's is from memory too, but is not always true. */
static struct short_text read_level(const struct scanned_gpu *now, bool trust_acpi)
{
    struct short_text level = file_line(now->syspath, "power_state");
    if (*level.text == 'D' || !trust_acpi)
        return level;
    struct short_text by_acpi = file_line(now->syspath, "firmware_node/power_state");
    return *by_acpi.text == 'D' ? by_acpi : level;
}

/* The kernel does not know when acpi_call cuts the power, so only the firmware can tell. */
static bool is_cut_by_firmware(struct sysfs_gpu *gpu)
{
    if (gpu->readings_taken++ % READINGS_PER_FIRMWARE_CALL == 0) {
        struct short_text level = file_line(gpu->fixed.syspath, "firmware_node/real_power_state");
        if (!file_last_error())
            gpu->cut_by_firmware = text_equal(level.text, "D3cold");
        else if (!error_is_shortage(file_last_error()))
            file_excuse_last_error();
    }
    return gpu->cut_by_firmware;
}

/* Without a driver the kernel calls a card suspended, but only its bridge can cut its power. */
static enum gpu_state read_unbound_state(struct sysfs_gpu *gpu, const struct scanned_gpu *now,
                                         const char *status)
{
    gpu->in_transit = text_equal(status, "suspending") || text_equal(status, "resuming");
    bool suspended = text_starts_with(status, "suspend");
    struct short_text level = read_level(now, true);
    if (text_starts_with(level.text, "D3")) {
        bool managed = suspended || (!*status && now->sleep_allowed != NO);
        return managed && !file_exists("/sys/module", "bbswitch") ? STATE_ASLEEP : STATE_OFF;
    }
    if (now->kind == KIND_DISCRETE && !now->boot && is_cut_by_firmware(gpu))
        return STATE_OFF;
    return suspended && !*level.text ? STATE_ASLEEP : STATE_AWAKE;
}

static enum gpu_state read_state(struct arena *arena, struct sysfs_gpu *gpu, bool has_panel,
                                 struct scanned_gpu *now, const char *status)
{
    if (!now->driver && gpu->is_pci && !text_equal(status, "error"))
        return read_unbound_state(gpu, now, status);
    gpu->in_transit = text_equal(status, "suspending");
    if (gpu->in_transit || text_equal(status, "suspended"))
        return STATE_ASLEEP;
    if (text_equal(status, "error"))
        return failed_to_wake(arena, gpu, now,
                              "it failed to wake or to suspend: its runtime_status is error");
    /* The open that wakes it is announced only once it is awake. */
    gpu->in_transit = text_equal(status, "resuming");
    if (gpu->in_transit)
        return STATE_AWAKE;

    struct short_text level = read_level(now, may_be_switched_off(gpu, now, has_panel));
    if (text_equal(status, "active") && text_equal(level.text, "D3cold")) {
        if (may_be_switched_off(gpu, now, has_panel))
            return STATE_OFF;
        return failed_to_wake(arena, gpu, now,
                              "it failed to wake: the kernel calls it active, but it is in D3cold");
    }
    if (!text_starts_with(level.text, "D3"))
        return STATE_AWAKE;
    return now->sleep_allowed == NO ? STATE_OFF : *status ? STATE_AWAKE : STATE_ASLEEP;
}

/* Each counter is read while it is not running, so growth shows a change between scans. */
static void read_counters(struct sysfs_gpu *gpu, struct scanned_gpu *now, const char *status)
{
    if (now->state == STATE_ASLEEP) {
        gpu->has_slept |= !gpu->in_transit;
        now->awake_ms = count_of(read_counter(now, "power/runtime_active_time"));
    } else if (now->state == STATE_AWAKE && now->sleep_allowed == YES && now->driver &&
               (text_equal(status, "active") || text_equal(status, "resuming"))) {
        now->asleep_ms = count_of(read_counter(now, "power/runtime_suspended_time"));
        gpu->has_slept |= number_or(now->asleep_ms, 0) > 0;
    }
}

void sleep_read(struct arena *arena, struct sysfs_gpu *gpu, bool has_panel, struct scanned_gpu *now)
{
    struct short_text control = file_line(now->syspath, "power/control");
    now->sleep_allowed = *control.text ? tristate_of(text_equal(control.text, "auto")) : UNKNOWN;

    /* An Arm GPU suspends between frames, while its display controller stays on. */
    if (!gpu->is_pci && scanned_gpu_lights_display(now)) {
        now->state = STATE_AWAKE;
        gpu->in_transit = false;
    } else {
        struct short_text status = file_line(now->syspath, "power/runtime_status");
        now->sleep_unsupported = text_equal(status.text, "unsupported");
        now->state = read_state(arena, gpu, has_panel, now, status.text);
        read_counters(gpu, now, status.text);
    }
    now->has_slept = gpu->has_slept;
}
