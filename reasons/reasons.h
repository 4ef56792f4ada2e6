/*
 * Why a GPU is awake, and what would change that. `why`, `top`, `doctor`, the status bar and the
 * causes of events all take their reasons from here. Pure: no I/O and no clock.
 */
#pragma once

#include "protocol/awake.h"
#include "protocol/sleep_facts.h"

#define NO_CURE_NEEDED "Nothing needs to change."

struct reason {
    enum reason_code code;
    const char *summary; /* a clause that can follow "because" */
    const char *message; /* the summary and its details, as sentences */
    const char *advice, *command;
    const char *fix; /* the advice, then the command on a line of its own */
    const struct process *process;
    const char *subject; /* the program or connector that its time is charged to; or NULL */
    bool certain;        /* it was measured or read from the kernel, and is not just likely */
};
struct reasons ARRAY_OF(struct reason);

struct explanation {
    const char *gpu, *name;
    enum gpu_state state;
    int64_t since;
    struct reasons reasons;
    const char *note; /* for a GPU that is not awake: what would change that */

    /* For an external GPU. */
    enum tristate safe_to_unplug;
    const char *unplugging;
};
struct explanations ARRAY_OF(struct explanation);

/* A program that changes a laptop's graphics mode, and its commands. */
struct switcher {
    const char *name, *to_hybrid, *to_integrated;
    const char *to_integrated_amd; /* where that differs beside AMD's integrated graphics */
    const char *distribution;      /* a word of os-release, if it is only that one's program */
    bool knows_asus;               /* it moves an ASUS mux, and switches off any vendor's card */
};
extern const struct switcher switchers[]; /* ends with an empty entry */

/* The variables that can send programs to a GPU. */
enum session_variable {
    VARIABLE_NV_OFFLOAD,
    VARIABLE_NV_OPTIMUS,
    VARIABLE_GLX_VENDOR,
    VARIABLE_VA_DRIVER,
    VARIABLE_VDPAU_DRIVER,
    VARIABLE_GBM_BACKEND,
    VARIABLE_EGL_FILES,
    VARIABLE_VULKAN_FILES,
    VARIABLE_OLD_VULKAN_FILES,
    VARIABLE_DRI_PRIME,
    VARIABLE_MESA_SELECT,
    VARIABLE_COUNT,
};
extern const char *const session_variable_names[VARIABLE_COUNT];

/* Every part but the State may be zeroed. No reason is then drawn from it. */
struct sleep_evidence {
    struct state state;
    struct holders holders;
    struct sleep_facts facts;
    const struct switcher *switcher;       /* the one that is installed */
    const char *variables[VARIABLE_COUNT]; /* their values in the caller's session */
    bool has_tlp;
    bool is_root; /* so that commands need no sudo */
    int64_t now_ms;
};

extern const struct schema explanation_schema;

/* An awake GPU always gets a reason. One that is asleep gets any that keep its power on. */
struct explanation explain_gpu(struct arena *arena, const struct sleep_evidence *evidence,
                               const struct gpu *gpu);

/* The first reason of an awake GPU, and any programs that work at the same time as that one. */
struct reasons first_reasons(struct arena *arena, const struct sleep_evidence *evidence,
                             const struct gpu *gpu);

/* What wakes a GPU again and again, whether or not it is awake now. They have no `fix`. */
struct reasons waking_reasons(struct arena *arena, const struct sleep_evidence *evidence,
                              const struct gpu *gpu);

/* Whether NVIDIA's driver would put this GPU to sleep, as far as it and its options tell. */
enum tristate nvidia_sleep_is_enabled(const struct gpu *gpu, const struct gpu_sleep_facts *facts);

/* The part of a reason that the method `awake` gives. It shares its texts. */
struct first_reason first_reason_of(const struct reason *reason);

/* Whether amdgpu, radeon or nouveau is known to have no sleep mode for it. */
bool driver_lacks_sleep_mode(const struct gpu *gpu, const struct gpu_sleep_facts *facts);

bool explanation_has(const struct explanation *explanation, enum reason_code code);

/* Whether it is a laptop with integrated graphics, so that any other GPU should sleep. */
bool is_dual_gpu_laptop(const struct state *state);
