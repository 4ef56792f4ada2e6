#pragma once

#include <stddef.h>
#include <sys/time.h>

#define CTL_KERN 1
#define KERN_PROC 14
#define KERN_PROC_PID 1

struct kinfo_proc {
    struct {
        struct timeval p_starttime;
    } kp_proc;
};

int sysctl(int *name, unsigned count, void *value, size_t *size, void *new_value, size_t new_size);
int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size);
