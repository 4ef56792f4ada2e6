/* What a vendor's driver says about its GPUs at one moment: figures, processes and faults. */
#pragma once

#include "protocol/holders.h"
#include "protocol/probe.h"

/* How often probe-nvml answers when it is told to repeat. */
#define SAMPLE_PERIOD_MS 900

/* How long it stays, and takes figures, after somebody has asked. */
#define SAMPLER_KEEP_MS 5000

/* The bytes that the daemon sends it. */
#define ASK_FOR_FIGURES '\n'
#define ASK_FOR_SAMPLE '!'

/* A shorter job, or a shorter pause between two jobs, makes no event. */
#define SHORTEST_JOB_MS 1000

struct gpu_sample {
    const char *id; /* from probe-nvml, its PCI address if that is known */
    const char *uuid;
    int64_t taken_at; /* when the core took it in */
    bool answered;    /* the driver could be asked about it */
    bool has_context; /* one for computing alone, which keeps it awake anyway */
    bool mig_empty;   /* as in struct gpu */
    const struct live *live;
    struct holder_list processes; /* unknown if the driver does not list them */
    struct faults faults;
    bool needs_no_recovery; /* the driver says so, which older ones cannot */
    struct number log_seq;  /* of an alarm from the kernel's log: the number of its line */
};
struct gpu_samples ARRAY_OF(struct gpu_sample);

/* A line of probe-nvml. The core's fact has the same form, and adds what the kernel tells. */
struct sample {
    struct probe_outcome outcome; /* NVML's. Without a status, the sample is not about NVML */
    struct gpu_samples devices;
    struct gpu_samples alarms; /* faults that the kernel announced. One with none has recovered */
    bool brief;                /* nobody has asked for figures, so it has only load and memory */
    bool lacks_energy;         /* the next has it, and follows at once */
    bool foreign_pids;         /* the listed pids may be those of another pid namespace */
};

extern const struct schema gpu_sample_schema, sample_schema;
