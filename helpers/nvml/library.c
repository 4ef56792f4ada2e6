#include "helpers/nvml/library.h"

#include "helpers/driver.h"

struct nvml nvml;

static const struct symbol symbols[] = {
    {"nvmlInit_v2", &nvml.init, REQUIRED},
    {"nvmlDeviceGetCount_v2", &nvml.count, REQUIRED},
    {"nvmlDeviceGetHandleByIndex_v2", &nvml.by_index, REQUIRED},
    {"nvmlInitWithFlags", &nvml.init_with_flags, OPTIONAL},
    {"nvmlDeviceGetHandleByPciBusId_v2", &nvml.by_address, OPTIONAL},
    {"nvmlDeviceGetPciInfo_v3", &nvml.pci, OPTIONAL},
    {"nvmlDeviceGetPciInfo_v2", &nvml.pci, OPTIONAL},
    {"nvmlDeviceGetUUID", &nvml.uuid, OPTIONAL},
    {"nvmlDeviceGetName", &nvml.name, OPTIONAL},
    {"nvmlDeviceGetUtilizationRates", &nvml.utilization, OPTIONAL},
    {"nvmlDeviceGetMemoryInfo", &nvml.memory, OPTIONAL},
    {"nvmlDeviceGetMemoryInfo_v2", &nvml.memory_v2, OPTIONAL},
    {"nvmlDeviceGetTemperature", &nvml.temperature, OPTIONAL},
    {"nvmlDeviceGetPowerUsage", &nvml.power, OPTIONAL},
    {"nvmlDeviceGetEnforcedPowerLimit", &nvml.power_limit, OPTIONAL},
    {"nvmlDeviceGetClockInfo", &nvml.clock, OPTIONAL},
    {"nvmlDeviceGetFanSpeed", &nvml.fan, OPTIONAL},
    {"nvmlDeviceGetTotalEnergyConsumption", &nvml.energy, OPTIONAL},
    {"nvmlDeviceGetComputeRunningProcesses", &nvml.processes[NVML_COMPUTE], OPTIONAL},
    {"nvmlDeviceGetMPSComputeRunningProcesses", &nvml.processes[NVML_MPS], OPTIONAL},
    {"nvmlDeviceGetGraphicsRunningProcesses", &nvml.processes[NVML_GRAPHICS], OPTIONAL},
    {"nvmlDeviceGetComputeRunningProcesses_v3", &nvml.processes_v2[NVML_COMPUTE], OPTIONAL},
    {"nvmlDeviceGetMPSComputeRunningProcesses_v3", &nvml.processes_v2[NVML_MPS], OPTIONAL},
    {"nvmlDeviceGetGraphicsRunningProcesses_v3", &nvml.processes_v2[NVML_GRAPHICS], OPTIONAL},
    {"nvmlDeviceGetProcessUtilization", &nvml.process_loads, OPTIONAL},
    {"nvmlDeviceGetMigMode", &nvml.mig_mode, OPTIONAL},
    {"nvmlDeviceGetMaxMigDeviceCount", &nvml.partition_limit, OPTIONAL},
    {"nvmlDeviceGetMigDeviceHandleByIndex", &nvml.partition, OPTIONAL},
    {"nvmlDeviceGetTotalEccErrors", &nvml.ecc_errors, OPTIONAL},
    {"nvmlDeviceGetRemappedRows", &nvml.remapped_rows, OPTIONAL},
    {"nvmlDeviceGetRetiredPagesPendingStatus", &nvml.retirement_pending, OPTIONAL},
    {"nvmlDeviceGetCurrentClocksEventReasons", &nvml.slowdowns, OPTIONAL},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.slowdowns, OPTIONAL},
    {"nvmlDeviceGetFieldValues", &nvml.fields, OPTIONAL},
    {"nvmlEventSetCreate", &nvml.events_create, OPTIONAL},
    {"nvmlDeviceRegisterEvents", &nvml.events_register, OPTIONAL},
    {"nvmlEventSetWait_v2", &nvml.events_wait, OPTIONAL},
    {"nvmlEventSetWait", &nvml.events_wait, OPTIONAL},
};

const struct error_text driver_errors[] = {
    {NVML_NO_PERMISSION, "no permission"},
    {9, "the kernel driver is not loaded"},
    {NVML_GPU_IS_LOST, "the GPU has fallen off the bus"},
    {18, "the kernel module and the library differ in version"},
    {0},
};

static void require(const char *call, int code)
{
    if (code != NVML_SUCCESS)
        driver_fail(code == NVML_NO_PERMISSION ? RUNTIME_DENIED : RUNTIME_FAILED, call, code);
}

unsigned nvml_open(char *const *awake)
{
    driver_load("libnvidia-ml.so.1", symbols, COUNT(symbols), RUNTIME_ABSENT);
    reply_postpone_unless_awake(awake);
    /* One lost card can fail this. Without attaching to them all, the others still answer. */
    int code = nvml.init();
    if (code != NVML_GPU_IS_LOST || !NVML_TRY(init_with_flags, NVML_INIT_NO_ATTACH))
        require("nvmlInit", code);

    unsigned count = 0;
    require("nvmlDeviceGetCount", nvml.count(&count));
    return count;
}
