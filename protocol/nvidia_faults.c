#include "protocol/nvidia_faults.h"

#define XID(number, level, meaning)                                                                \
    number,                                                                                        \
    {                                                                                              \
        FAULT_XID, HEALTH_##level, "Xid " #number ": " meaning                                     \
    }

/* After an NVLink error that needs a reset, the driver asks for one. */
static const struct {
    unsigned number;
    struct fault fault;
} xids[] = {
    {XID(46, FAILED, "it stopped processing")},
    {XID(48, FAILED, "a double-bit memory error")},
    {XID(62, FAILED, "its microcontroller halted")},
    {XID(63, DEGRADED, "a part of its memory was marked as bad")},
    {XID(64, FAILED, "a bad part of its memory could not be replaced")},
    {XID(74, DEGRADED, "an NVLink error")},
    {XID(79, FAILED, "it has fallen off the bus")},
    {XID(92, DEGRADED, "a high rate of corrected memory errors")},
    {XID(94, DEGRADED, "a memory error that was contained")},
    {XID(95, FAILED, "a memory error that was not contained")},
    {XID(110, FAILED, "a security fault")},
    {XID(119, FAILED, "its firmware did not answer")},
    {XID(120, FAILED, "an error in its firmware")},
    {XID(136, FAILED, "the training of an NVLink failed")},
    {XID(140, FAILED, "a memory error from which it did not recover")},
    {XID(143, FAILED, "it failed to initialise")},
    {XID(144, DEGRADED, "an NVLink error")},
    {XID(145, DEGRADED, "an NVLink error")},
    {XID(146, DEGRADED, "an NVLink error")},
    {XID(147, DEGRADED, "an NVLink error")},
    {XID(148, DEGRADED, "an NVLink error")},
    {XID(149, DEGRADED, "an NVLink error")},
    {XID(150, DEGRADED, "an NVLink error")},
    {XID(151, FAILED, "a key rotation failed")},
    {XID(155, FAILED, "an NVLink went down")},
    {XID(156, FAILED, "a part of it was retired, which needs a reset")},
    {XID(158, FAILED, "a fatal timeout")},
};

/* By nvmlDeviceGpuRecoveryAction_t. The first is for an action of a later driver. */
static const struct fault recoveries[] = {
    {FAULT_RESET_REQUIRED, HEALTH_FAILED, "the driver says that it must be recovered"},
    {FAULT_RESET_REQUIRED, HEALTH_FAILED, "the driver says that it must be reset"},
    {FAULT_RESET_REQUIRED, HEALTH_FAILED, REBOOT_REQUIRED},
    {FAULT_RESET_REQUIRED, HEALTH_FAILED, "the driver says that its peer-to-peer jobs must end"},
    {FAULT_RESET_REQUIRED, HEALTH_FAILED, "the driver says that it must be drained and reset"},
};

const struct fault *fault_of_xid(unsigned long long number)
{
    for (size_t row = 0; row < COUNT(xids); row++)
        if (xids[row].number == number)
            return &xids[row].fault;
    return NULL;
}

const struct fault *fault_of_recovery_action(unsigned action)
{
    return action ? &recoveries[action < COUNT(recoveries) ? action : 0] : NULL;
}
