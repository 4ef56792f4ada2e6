/*
 * libnvidia-ml.so.1. Each call reads the script again if that has been replaced, so a program that
 * stays sees the changes. A handle is the card's number, plus PARTITION times a partition's.
 */
#include "tests/fakes/fake.h"

#include <stdint.h>

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };
enum { TIMEOUT = 10, INIT_NO_ATTACH = 2, EVENT_XID = 8, MEMORY_V2 = 0x02000028 };
enum { PROCESS_SIZE = 16, PROCESS_V2_SIZE = 24, LOAD_SIZE = 32, PARTITION = 256, CARD_LIMIT = 64 };

typedef uintptr_t handle;

struct event {
    handle device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
};

enum { FIELD_RECOVERY_ACTION = 230, VALUE_UNSIGNED_INT = 1 };

struct field_value {
    unsigned id, scope;
    long long time_us, latency_us;
    int type, code;
    unsigned long long value;
};

/* For each card, 1 + how many of its Xid errors are past; 0 unless it is registered. */
static int xids_seen[CARD_LIMIT];

static const cJSON *find(handle device)
{
    fake_follow_script();
    const cJSON *card = cJSON_GetArrayItem(fake_devices(), (int)(device % PARTITION) - 1);
    if (device < PARTITION)
        return card;
    return cJSON_GetArrayItem(json_get(card, "partitions"), (int)(device / PARTITION) - 1);
}

static int error_of(handle device)
{
    return find(device) ? (int)json_integer(find(device), "error", SUCCESS) : INVALID_ARGUMENT;
}

static int answer(handle device, const char *key, void *value, size_t room)
{
    int error = error_of(device);
    return error                                             ? error
           : fake_answer(find(device), key, value, room) < 0 ? NOT_SUPPORTED
                                                             : SUCCESS;
}

static int list(handle device, const char *key, size_t size, unsigned *count, void *records)
{
    int error = answer(device, key, NULL, 0);
    if (error)
        return error;
    size_t length = (size_t)fake_answer(find(device), key, NULL, 0);
    size_t room = *count * size;
    *count = (unsigned)(length / size);
    return length > room ? INSUFFICIENT_SIZE : answer(device, key, records, room);
}

EXPORT(int, nvmlInit_v2(void))
{
    fake_initialise();
    return fake_error();
}

/* Only a card's failure, which is error 15, is avoided by not attaching to the cards. */
EXPORT(int, nvmlInitWithFlags(unsigned flags))
{
    return flags == INIT_NO_ATTACH && fake_error() == 15 ? SUCCESS : nvmlInit_v2();
}

EXPORT(int, nvmlDeviceGetCount_v2(unsigned *count))
{
    *count = (unsigned)cJSON_GetArraySize(fake_devices());
    return SUCCESS;
}

EXPORT(int, nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *device))
{
    *device = index + 1;
    return error_of(*device);
}

EXPORT(int, nvmlDeviceGetHandleByPciBusId_v2(const char *address, handle *device))
{
    for (*device = 1; find(*device); ++*device)
        if (json_is(find(*device), "address", address))
            return error_of(*device);
    return NOT_FOUND;
}

/* A query whose whole answer is one value of this many bytes. */
#define QUERY(name, key, size)                                                                     \
    EXPORT(int, name(handle device, void *value))                                                  \
    {                                                                                              \
        return answer(device, key, value, size);                                                   \
    }

QUERY(nvmlDeviceGetPciInfo_v3, "pci", 68)
QUERY(nvmlDeviceGetPciInfo_v2, "pci", 52)
QUERY(nvmlDeviceGetUtilizationRates, "utilization", 8)
QUERY(nvmlDeviceGetMemoryInfo, "memory", 24)
QUERY(nvmlDeviceGetPowerUsage, "power", 4)
QUERY(nvmlDeviceGetEnforcedPowerLimit, "power_limit", 4)
QUERY(nvmlDeviceGetFanSpeed, "fan", 4)
QUERY(nvmlDeviceGetTotalEnergyConsumption, "energy", 8)
QUERY(nvmlDeviceGetCurrentClocksEventReasons, "slowdowns", 8)
QUERY(nvmlDeviceGetCurrentClocksThrottleReasons, "slowdowns", 8)
QUERY(nvmlDeviceGetRetiredPagesPendingStatus, "retirement", 4)

#define LIST(name, key, size)                                                                      \
    EXPORT(int, name(handle device, unsigned *count, void *records))                               \
    {                                                                                              \
        return list(device, key, size, count, records);                                            \
    }

LIST(nvmlDeviceGetComputeRunningProcesses, "compute", PROCESS_SIZE)
LIST(nvmlDeviceGetComputeRunningProcesses_v3, "compute_v2", PROCESS_V2_SIZE)
LIST(nvmlDeviceGetMPSComputeRunningProcesses, "mps", PROCESS_SIZE)
LIST(nvmlDeviceGetGraphicsRunningProcesses, "graphics", PROCESS_SIZE)

EXPORT(int, nvmlDeviceGetProcessUtilization(handle device, void *loads, unsigned *count,
                                            unsigned long long since_us))
{
    (void)since_us;
    int error = list(device, "loads", LOAD_SIZE, count, loads);
    return !error && !*count ? NOT_FOUND : error;
}

EXPORT(int, nvmlDeviceGetUUID(handle device, char *text, unsigned size))
{
    return answer(device, "uuid", text, size);
}

EXPORT(int, nvmlDeviceGetName(handle device, char *text, unsigned size))
{
    return answer(device, "name", text, size);
}

EXPORT(int, nvmlDeviceGetMemoryInfo_v2(handle device, unsigned *memory))
{
    return *memory == MEMORY_V2 ? answer(device, "memory_v2", memory, 40) : INVALID_ARGUMENT;
}

EXPORT(int, nvmlDeviceGetTemperature(handle device, int sensor, unsigned *celsius))
{
    return sensor ? INVALID_ARGUMENT : answer(device, "temperature", celsius, sizeof *celsius);
}

EXPORT(int, nvmlDeviceGetClockInfo(handle device, int domain, unsigned *mhz))
{
    return domain ? INVALID_ARGUMENT : answer(device, "clock", mhz, sizeof *mhz);
}

/* Only the uncorrected errors since the driver was loaded. */
EXPORT(int, nvmlDeviceGetTotalEccErrors(handle device, int type, int counter, void *count))
{
    return type == 1 && counter == 0 ? answer(device, "ecc", count, 8) : INVALID_ARGUMENT;
}

EXPORT(int, nvmlDeviceGetRemappedRows(handle device, unsigned *corrected, unsigned *uncorrected,
                                      unsigned *pending, unsigned *failed))
{
    *corrected = *uncorrected = *failed = 0;
    answer(device, "remap_failed", failed, sizeof *failed);
    return answer(device, "remap_pending", pending, sizeof *pending);
}

/* Only the recovery action. Each field has its own outcome. */
EXPORT(int, nvmlDeviceGetFieldValues(handle device, int count, struct field_value *fields))
{
    for (struct field_value *field = fields; field < fields + count; field++) {
        field->type = VALUE_UNSIGNED_INT;
        field->code = field->id == FIELD_RECOVERY_ACTION
                          ? answer(device, "recovery_action", &field->value, sizeof(unsigned))
                          : NOT_SUPPORTED;
    }
    return error_of(device);
}

EXPORT(int, nvmlDeviceGetMigMode(handle device, unsigned *current, unsigned *pending))
{
    *current = *pending = json_get(find(device), "partitions") != NULL;
    return error_of(device);
}

EXPORT(int, nvmlDeviceGetMaxMigDeviceCount(handle device, unsigned *count))
{
    *count = 7;
    return error_of(device);
}

EXPORT(int, nvmlDeviceGetMigDeviceHandleByIndex(handle device, unsigned index, handle *partition))
{
    *partition = device + (handle)(index + 1) * PARTITION;
    return find(*partition) ? SUCCESS : NOT_FOUND;
}

EXPORT(int, nvmlEventSetCreate(void **set))
{
    *set = xids_seen;
    return SUCCESS;
}

/* As with the real one, errors from before this call are never told. */
EXPORT(int, nvmlDeviceRegisterEvents(handle device, unsigned long long types, int *set))
{
    if (types & EVENT_XID && device < CARD_LIMIT)
        set[device] = 1 + cJSON_GetArraySize(json_get(find(device), "xids"));
    return error_of(device);
}

EXPORT(int, nvmlEventSetWait_v2(int *set, struct event *event, unsigned timeout_ms))
{
    (void)timeout_ms;
    for (handle device = 1; device < CARD_LIMIT && find(device); device++) {
        const cJSON *xid = cJSON_GetArrayItem(json_get(find(device), "xids"), set[device] - 1);
        if (xid) {
            set[device]++;
            *event = (struct event){device, EVENT_XID, (unsigned)xid->valueint, ~0U, ~0U};
            return SUCCESS;
        }
    }
    return TIMEOUT;
}
