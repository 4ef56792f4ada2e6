/* Finds what is wrong with GPUs and their drivers. The rules look at nothing but the evidence. */
#pragma once

#include "client/choose/device_access.h"
#include "protocol/event.h"
#include "protocol/inspection.h"
#include "protocol/state.h"
#include "protocol/status.h"
#include "protocol/vulkan.h"
#include "reasons/reasons.h"

/* The environment of whoever runs `doctor`, which may differ from the daemon's. */
struct caller {
    char *(*variable)(const char *name);             /* as getenv */
    bool (*same_file)(const char *a, const char *b); /* after following links */
    bool (*has_program)(const char *name);
    const char *cuda_library; /* the first in LD_LIBRARY_PATH, with links resolved */
    const char *icd_folder;   /* where the OpenCL loader looks for .icd files */
    const char *program;      /* the path of whichgpu */
    const char *socket;       /* only if --socket named it: a command must reach the same daemon */
    bool is_root;
    bool names_one_icd;            /* OCL_ICD_VENDORS is a file, so the loader reads no folder */
    struct texts opencl_libraries; /* those that its OpenCL loader would load */
    struct device_access access;
    struct denied_nodes denied_nodes; /* of the GPUs' device files */
    struct texts joined_groups;       /* of those files' groups: the account is a member already */
    struct texts flatpak_drivers;     /* "GL.nvidia-580-65-06", "GL32.default"; none without apps */

    const char *vulkan_override; /* the variable that tells the Vulkan loader where to look */
    struct vulkan_manifests manifests, usual_manifests; /* what it finds; and would without that */
};

struct evidence {
    struct state state;
    struct inspection inspection; /* zeroed in a replay, whose State is of another machine */
    struct sleep_evidence sleep;
    struct status status;
    struct events presence; /* the recent additions and removals of GPUs, oldest first */
    bool under_systemd;     /* the daemon then has the environment of systemd, not of a shell */
    struct caller caller;
};

enum severity { SEVERITY_UNKNOWN, SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE };

struct finding {
    const char *code;
    enum severity severity;
    struct texts gpus;   /* ids */
    const char *problem; /* names no GPU, so that one cause gives the same text for each GPU */
    const char *advice, *command;

    /* Made from the above: "H100 (0000:10:00.0)"; the first id; names and problem; both cures. */
    const char *gpu_names, *gpu, *message, *fix;
};
struct findings ARRAY_OF(struct finding);

extern const struct schema severity_schema, finding_schema;

/* Applies every rule. Causes come before their symptoms. A healthy machine has no findings. */
struct findings doctor_diagnose(struct arena *arena, const struct evidence *evidence);

/* Why programs cannot use this GPU, such as "is switched off"; NULL if they can, or need not. */
const char *gpu_idle_reason(const struct gpu *gpu);

/* Whether CUDA fails because NVIDIA's kernel module and library are from different releases. */
bool cuda_is_mismatched(const struct state *state);
