/* One of NVIDIA's GPUs, and the parts of its sample. */
#pragma once

#include "helpers/nvml/library.h"
#include "protocol/sample.h"

/* What is kept from one sample to the next. Times are by the steady clock. */
struct card {
    nvml_device device;
    int open_error; /* unless it is NVML_SUCCESS, there is no `device` */
    const char *address, *uuid;
    bool is_partitioned;
    uint64_t contexts; /* the sum of the pids that had a context in the last sample */

    /* These are slow to ask for, so they are asked less often. */
    struct number energy_joules;
    bool has_ecc_errors, remap_pending, remap_failed, retirement_pending;

    int64_t thermal_until_ms, power_brake_until_ms;
    struct number recovery_action;
    struct faults xids; /* those since the last sample, in the arena of the next */
};
struct cards ARRAY_OF(struct card);

/* figures.c. Texts and arrays go in `arena`. */
const char *device_text(struct arena *arena, int (*get)(nvml_device, char *, unsigned),
                        nvml_device device);
void card_update_energy(struct card *card);
/* Returns NVML_SUCCESS, or the error with which the card fails to answer. */
int card_read_figures(const struct card *card, struct live *live, bool brief);
void partition_read_figures(struct arena *arena, nvml_device device, struct partition *partition);

/* processes.c */
void card_read_processes(struct arena *arena, struct card *card, struct gpu_sample *sample,
                         struct partitions *partitions);
/* Whether a process that draws is a job depends on its load, so that is always read. */
void card_read_loads(const struct card *card, struct holder_list processes, bool of_contexts);
/* Much cheaper than a sample. */
bool card_contexts_changed(const struct card *card);

/* faults.c */
void cards_listen_for_xids(struct cards cards);
void cards_collect_xids(struct arena *arena, struct cards cards);
void card_update_memory_faults(struct card *card);
void card_read_faults(struct arena *arena, struct card *card, int error, struct gpu_sample *sample);
