/* Power, settings, processes, launchd, and what macOS's C library has that Linux's lacks. */
#include "tests/darwin/fakes/fake.h"

#include "base/text.h"

#include <IOKit/ps/IOPowerSources.h>
#include <SystemConfiguration/SCDynamicStore.h>
#include <errno.h>
#include <fcntl.h>
#include <launch.h>
#include <libproc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysctl.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>

#define DESCRIPTOR_LIMIT 1024

CFTypeRef IOPSCopyPowerSourcesInfo(void)
{
    return fake_cf_copy(json_get(fake_mac(), "power_source"));
}

/* The caller does not own the result. */
CFStringRef IOPSGetProvidingPowerSourceType(CFTypeRef sources)
{
    FAKE_REQUIRE(fake_is_retained(sources));
    return sources;
}

CFPropertyListRef SCDynamicStoreCopyValue(SCDynamicStoreRef store, CFStringRef key)
{
    FAKE_REQUIRE(!store && fake_is_retained(key));
    const char *name = cJSON_GetStringValue((const cJSON *)key);
    return fake_cf_copy(json_get(json_get(fake_mac(), "store"), name));
}

int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size)
{
    FAKE_REQUIRE(!new_value && !new_size);
    if (text_equal(name, "hw.memsize")) {
        FAKE_REQUIRE(*size == sizeof(uint64_t));
        *(uint64_t *)value = (uint64_t)json_integer(fake_mac(), "memory_bytes", 0);
        return 0;
    }
    if (text_starts_with(name, "vm.")) {
        FAKE_REQUIRE(*size == sizeof(unsigned) && json_get(json_get(fake_mac(), "pages"), name));
        *(unsigned *)value = (unsigned)(json_integer(json_get(fake_mac(), "pages"), name, 0) /
                                        sysconf(_SC_PAGESIZE));
        return 0;
    }
    FAKE_REQUIRE(text_equal(name, "kern.osversion"));
    *size = (size_t)snprintf(value, *size, "%s", json_string(fake_mac(), "build")) + 1;
    return 0;
}

/* NULL, with errno set, if it has ended or may not be seen. */
static const cJSON *find_process(int pid)
{
    json_each (process, json_get(fake_mac(), "processes")) {
        if (json_integer(process, "pid", 0) != pid)
            continue;
        errno = EPERM;
        return json_is_true(process, "hidden") ? NULL : process;
    }
    errno = ESRCH;
    return NULL;
}

/* For a process that has ended it succeeds, and gives nothing. */
/* NOLINTNEXTLINE(readability-non-const-parameter): as in Apple's header */
int sysctl(int *name, unsigned count, void *value, size_t *size, void *new_value, size_t new_size)
{
    FAKE_REQUIRE(count == 4 && name[0] == CTL_KERN && name[1] == KERN_PROC &&
                 name[2] == KERN_PROC_PID && *size == sizeof(struct kinfo_proc) && !new_value &&
                 !new_size);
    const cJSON *process = find_process(name[3]);
    struct kinfo_proc *info = value;
    if (process)
        info->kp_proc.p_starttime = (struct timeval){json_integer(process, "started", 1), 0};
    else
        *size = 0;
    return 0;
}

static int list_descriptors(struct proc_fdinfo *list, size_t room)
{
    size_t count = 0;
    for (int fd = 0; fd < DESCRIPTOR_LIMIT && count < room; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            list[count++] = (struct proc_fdinfo){.proc_fd = fd};
    return (int)(count * sizeof *list);
}

int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)
{
    if (flavor == PROC_PIDLISTFDS && pid == getpid())
        return list_descriptors(buffer, (size_t)size / sizeof(struct proc_fdinfo));

    struct proc_bsdshortinfo *info = buffer;
    FAKE_REQUIRE(flavor == PROC_PIDT_SHORTBSDINFO && !argument && size == sizeof *info);
    const cJSON *process = find_process(pid);
    if (!process)
        return 0;
    *info = (struct proc_bsdshortinfo){.pbsi_ppid = (uint32_t)json_integer(process, "parent", 1),
                                       .pbsi_uid = (uid_t)json_integer(process, "uid", 0)};
    const char *name = json_string(process, "name");
    memcpy(info->pbsi_comm, name, strnlen(name, sizeof info->pbsi_comm));
    return size;
}

int proc_pidpath(int pid, void *buffer, uint32_t size)
{
    FAKE_REQUIRE(size >= 1024 && size <= PROC_PIDPATHINFO_MAXSIZE);
    if (pid == getpid())
        return realpath("/proc/self/exe", buffer) ? (int)strlen(buffer) : 0;
    const char *path = json_string(find_process(pid), "path");
    return path ? snprintf(buffer, size, "%s", path) : 0;
}

int launch_activate_socket(const char *name, int **fds, size_t *count)
{
    const cJSON *sockets = json_get(fake_mac(), "launchd_sockets");
    if (!json_get(sockets, name))
        return sockets ? ENOENT : ESRCH;
    *count = 1;
    *fds = xcalloc(1, sizeof **fds);
    **fds = (int)json_integer(sockets, name, -1);
    return 0;
}

uint64_t clock_gettime_nsec_np(clockid_t clock)
{
    FAKE_REQUIRE(clock == CLOCK_UPTIME_RAW || clock == CLOCK_MONOTONIC_RAW);
    const cJSON *mac = fake_mac();
    int64_t slept_ms = clock == CLOCK_UPTIME_RAW ? 0 : json_integer(mac, "slept_ms", 0);
    return (uint64_t)(json_integer(mac, "awake_ms", 0) + slept_ms) * 1000000;
}

size_t confstr(int name, char *value, size_t size)
{
    FAKE_REQUIRE(name == _CS_DARWIN_USER_TEMP_DIR);
    char *folder = fake_path("T/");
    int length = snprintf(value, size, "%s", folder);
    free(folder);
    return (size_t)length + 1;
}

int gethostuuid(unsigned char uuid[16], const struct timespec *wait)
{
    FAKE_REQUIRE(wait);
    for (unsigned char i = 0; i < 16; i++)
        uuid[i] = i;
    return 0;
}

void uuid_unparse_lower(const uuid_t uuid, uuid_string_t text)
{
    for (int i = 0; i < 16; i++)
        text += sprintf(text, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
}

int getpeereid(int fd, uid_t *uid, gid_t *gid)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -1;
    *uid = peer.uid;
    *gid = peer.gid;
    return 0;
}
