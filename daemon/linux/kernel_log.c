#include "daemon/linux/kernel_log.h"

#include "daemon/linux/real_files.h"
#include "protocol/nvidia_faults.h"
#include "protocol/pci.h"
#include "protocol/scan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD_SIZE 8192 /* the kernel refuses a read that has no room for the whole record */
#define LINES_PER_TURN 65536
#define XID_PREFIX "NVRM: Xid (PCI:"
#define XID_RECOVERY_ACTION 154
#define NEW_ACTION ") to 0x"

/* Some containers link this file to their console. */
FILE *kernel_log_open(void)
{
    static char buffer[RECORD_SIZE];
    int fd = open("/dev/kmsg", READ_FLAGS | O_NOFOLLOW);
    FILE *log = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (log)
        setvbuf(log, buffer, _IOFBF, sizeof buffer);
    else if (fd >= 0)
        close(fd);
    return log;
}

/* As in "79, pid=…", or "154, GPU recovery action changed from 0x0 (None) to 0x1 (…)". */
static const struct fault *parse_fault(const char *text)
{
    unsigned long long number = strtoull(text, NULL, 10);
    const char *action = number == XID_RECOVERY_ACTION ? strstr(text, NEW_ACTION) : NULL;
    return action
               ? fault_of_recovery_action((unsigned)strtoul(action + strlen(NEW_ACTION), NULL, 16))
               : fault_of_xid(number);
}

/* As in "0000:3b:00): 79, …". A MIG partition's name may follow the address. */
static bool parse_xid(struct arena *arena, const char *text, struct gpu_sample *alarm)
{
    const char *end = strstr(text, "): ");
    const struct fault *fault = end ? parse_fault(end + strlen("): ")) : NULL;
    char address[PCI_ADDRESS_SIZE];
    if (!fault ||
        !pci_address_parse(arena_printf(arena, "%.*s.0", (int)strcspn(text, ". )"), text), address))
        return false;
    alarm->id = arena_text(arena, address);
    *array_add(arena, &alarm->faults) = *fault;
    return true;
}

/* A record is "PRIORITY,SEQ,TIME,FLAGS;TEXT". Any program's name may appear later in a text. */
static void take_line(struct arena *arena, const char *line, struct gpu_samples *alarms)
{
    const char *seq = strchr(line, ',');
    const char *text = seq && *line != ' ' ? strchr(seq, ';') : NULL;
    if (!text++)
        return;
    struct gpu_sample alarm = {.log_seq = count_of((double)strtoull(seq + 1, NULL, 10))};
    /* Loading the driver resets every card. */
    if (text_starts_with(text, "NVRM: loading NVIDIA") ||
        (text_starts_with(text, XID_PREFIX) && parse_xid(arena, text + strlen(XID_PREFIX), &alarm)))
        *array_add(arena, alarms) = alarm;
}

bool kernel_log_read(FILE *log, struct arena *arena, struct gpu_samples *alarms)
{
    char line[RECORD_SIZE];
    for (int count = 0; count < LINES_PER_TURN; count++) {
        clearerr(log);
        if (fgets(line, sizeof line, log))
            take_line(arena, line, alarms);
        else if (feof(log) || errno != EPIPE) /* old lines were overwritten; the rest follow */
            return !feof(log) && (errno == EAGAIN || errno == EINTR);
    }
    return true;
}
