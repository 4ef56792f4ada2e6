/* Power, settings, memory, files, uptime and processes. */
#include "daemon/darwin/apple/apple.h"

#include "daemon/darwin/apple/cf_json.h"

#include <IOKit/ps/IOPowerSources.h>
#include <SystemConfiguration/SCDynamicStore.h>
#include <errno.h>
#include <glob.h>
#include <libproc.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysctl.h>
#include <time.h>
#include <unistd.h>

cJSON *apple_power_source(void)
{
    CFTypeRef sources = IOPSCopyPowerSourcesInfo();
    if (!sources)
        return NULL;
    cJSON *source = cf_to_json(IOPSGetProvidingPowerSourceType(sources));
    CFRelease(sources);
    return source;
}

cJSON *apple_energy_settings(void)
{
    CFStringRef key = cf_create_string("State:/IOKit/PowerManagement/CurrentSettings");
    cJSON *settings = cf_take_json(SCDynamicStoreCopyValue(NULL, key));
    CFRelease(key);
    return settings;
}

cJSON *apple_system_build(void)
{
    char build[64] = "";
    size_t size = sizeof build - 1;
    bool known = sysctlbyname("kern.osversion", build, &size, NULL, 0) == 0;
    return json_new_string(known ? build : NULL);
}

cJSON *apple_memory_size(void)
{
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    bool known = sysctlbyname("hw.memsize", &bytes, &size, NULL, 0) == 0;
    return known ? cJSON_CreateNumber((double)bytes) : NULL;
}

static double count_pages(const char *name)
{
    unsigned pages = 0;
    size_t size = sizeof pages;
    return sysctlbyname(name, &pages, &size, NULL, 0) == 0 ? (double)pages : NAN;
}

double apple_spare_memory_bytes(void)
{
    double pages =
        count_pages("vm.page_free_count") + count_pages("vm.page_pageable_external_count");
    return pages * (double)sysconf(_SC_PAGESIZE);
}

cJSON *apple_file_stamp(const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0) {
        bool lasting = errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == EPERM ||
                       errno == ELOOP || errno == ENAMETOOLONG;
        return lasting ? cJSON_CreateNull() : NULL;
    }
    char stamp[64];
    snprintf(stamp, sizeof stamp, "%jx-%jx-%jx", (uintmax_t)file.st_ino, (uintmax_t)file.st_size,
             (uintmax_t)file.st_mtime);
    return json_new_string(stamp);
}

cJSON *apple_find_files(const char *pattern)
{
    cJSON *paths = cJSON_CreateArray();
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        json_append(paths, json_new_string(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

cJSON *apple_variable(const char *name)
{
    return json_new_string(getenv(name));
}

cJSON *apple_user_name(uid_t uid)
{
    char storage[4096];
    struct passwd entry;
    struct passwd *user = NULL;
    getpwuid_r(uid, &entry, storage, sizeof storage, &user);
    return json_new_string(user ? user->pw_name : NULL);
}

int64_t apple_uptime_ms(void)
{
    return (int64_t)(clock_gettime_nsec_np(CLOCK_UPTIME_RAW) / 1000000);
}

int64_t apple_process_start(pid_t pid)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
    struct kinfo_proc info;
    size_t size = sizeof info;
    if (sysctl(name, COUNT(name), &info, &size, NULL, 0) != 0 || size != sizeof info)
        return 0;
    return (int64_t)info.kp_proc.p_starttime.tv_sec * 1000000 + info.kp_proc.p_starttime.tv_usec;
}

/* The kernel answers both of these for other users' processes too. */
int apple_describe_process(pid_t pid, struct apple_process *process)
{
    struct proc_bsdshortinfo info;
    if (proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) <= 0)
        return errno;

    bool is_ours = pid == getpid() || (pid_t)info.pbsi_ppid == getpid();
    *process = (struct apple_process){.is_ours = is_ours, .uid = info.pbsi_uid};
    memcpy(process->short_name, info.pbsi_comm, sizeof info.pbsi_comm);
    if (proc_pidpath(pid, process->path, sizeof process->path) <= 0)
        process->path[0] = '\0';
    return 0;
}
