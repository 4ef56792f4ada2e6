/* The work of `bench`: plans the tasks, and runs each in a helper program. */
#pragma once

#include "client/choose/comparison.h"
#include "protocol/state.h"

struct task {
    const struct gpu *gpu;
    bool is_gpu; /* false if `gpu` stands for a runtime's other device, such as a CPU */
    const struct device *device;
    const struct runtime *runtime;
    size_t number, total; /* as in "2 of 3" */
};
struct tasks ARRAY_OF(struct task);

struct plan {
    struct gpus devices; /* all that a selector can name */
    struct tasks tasks;
    struct texts left_out; /* a message for each chosen device that has no task */
};

/* Whether the APIs of a chosen GPU cannot be known without waking it. NULL chooses all. */
bool plan_needs_wake(struct arena *arena, const struct state *state, const char *selector);

/* API_UNKNOWN means through every API. */
struct plan plan_create(struct allocation allocation, enum api api, const char *selector);

struct helper_options {
    int64_t duration_ms; /* to spend measuring */
    int64_t timeout_ms;  /* beyond that, before the helper counts as hung */
    void (*show_progress)(const struct task *task, const char *step);
};

/* Fills `result` and gives NULL, or gives the reason why there is no result. */
const char *helper_run(struct arena *arena, const struct task *task, struct helper_options options,
                       struct measurement *result);

/* The SIGINT, SIGTERM or SIGHUP that stopped a helper, or 0. The caller should raise it again. */
int helper_stop_signal(void);
