/* Rules about the faults that a GPU's driver reports, and about the sampler that asks for them. */
#include "client/doctor/rules.h"

#include "protocol/nvidia_faults.h"
#include "protocol/pci.h"

#include <string.h>

static void advise_reset(struct check *check)
{
    advise(check, "End its jobs and reset it, or reboot.");
    if (check->gpu->displays.count)
        advise(check, "It cannot be reset while it drives a display.");
    else if (can_change_host(check) && gpu_has_nvml(check->gpu))
        add_step(check, "sudo nvidia-smi --gpu-reset -i %s", check->gpu->id);
}

static void advise_cure(struct check *check, const struct fault *fault)
{
    if (fault->code == FAULT_LOST) {
        advise(check, "Power the machine off and on. If it happens again, check the card's power "
                      "cables, seating and cooling. The kernel's log tells more.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep -iE 'NVRM|AER'");
    } else if (fault->code == FAULT_WAKE_FAILED) {
        advise(check, "Power the machine off and on. If it happens again, update the firmware and "
                      "the driver. The kernel's log says how it failed.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep %s", check->gpu->id);
    } else if (fault->code == FAULT_WEDGED) {
        advise(check, "End the programs that hold it, then unbind and bind its driver, or reboot. "
                      "The kernel's log says what happened.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep %s", check->gpu->id);
    } else if (text_equal(fault->message, REBOOT_REQUIRED)) {
        advise(check, "End the machine's jobs and reboot it. A reset is not enough.");
    } else if (fault->code == FAULT_THERMAL) {
        advise(check, "Check its fans, the airflow and the room's temperature.");
    } else if (fault->code == FAULT_POWER_BRAKE) {
        advise(check, "Check the machine's power supplies, and its management controller's log.");
    } else if (fault->code == FAULT_REMAP && fault->health == HEALTH_FAILED) {
        advise(check, "A reset does not cure this. Ask its vendor to replace it.");
    } else {
        advise_reset(check);
        advise(check, "If the fault comes back, ask its vendor to test it.");
    }
    char address[PCI_ADDRESS_SIZE];
    if (fault->code == FAULT_XID && pci_address_parse(check->gpu->id, address)) {
        advise(check, "If it still shows after the reset, clear it.");
        if (check->evidence->status.system)
            add_step(check, "sudo whichgpu cordon --clear %s", address);
        else
            add_whichgpu_step(check, arena_printf(check->arena, "cordon --clear %s", address));
    }
}

/* The rule's code is "gpu-" and the code of the fault. */
void gpu_fault(struct check *check)
{
    enum fault_code code = KEYWORD_FIND(fault_code, check->finding.code + strlen("gpu-"));
    const struct fault *worst = faults_find(check->gpu->faults, code);
    if (!worst)
        return;
    array_each (fault, check->gpu->faults)
        if (fault->code == code)
            say(check, "%s: %s.",
                fault->health == HEALTH_FAILED ? "Do not use it" : "It needs attention",
                fault->message);
    if (worst->health != HEALTH_FAILED)
        check->finding.severity = SEVERITY_WARNING;
    advise_cure(check, worst);
}

void sampler_failing(struct check *check)
{
    const struct sampler_outcome *sampler = &check->state->sampler;
    if (!gpu_has_nvml(check->gpu) || !status_is_failing(sampler->status))
        return;
    say(check, "NVML gives no sample, so its jobs, health and live figures are unknown: %s.",
        sampler->error ? sampler->error : KEYWORD(runtime_status, sampler->status));
    advise(check,
           "See whether NVIDIA's own tool fails too. If it does, the kernel's log says why.");
    add_step(check, "timeout 20 nvidia-smi");
}
