/* One rule applied to one subject: what it sees, and how it writes its finding. */
#pragma once

#include "base/text.h"
#include "client/doctor/doctor.h"
#include "client/terminal/units.h"
#include "protocol/vendors.h"

struct check {
    struct arena *arena;
    const struct evidence *evidence;
    const struct state *state; /* these three are parts of the evidence */
    const struct inspection *inspection;
    const struct caller *caller;
    const struct gpu *gpu;         /* the subject of a rule about a GPU */
    const struct runtime *runtime; /* the subject; or CUDA, for a rule about an NVIDIA GPU */
    struct finding finding;
};

/* Each adds a sentence: to what is wrong, and to the cure in words. */
PRINTF(2, 3) void say(struct check *check, const char *format, ...);
PRINTF(2, 3) void advise(struct check *check, const char *format, ...);

/*
 * Adds a step to the cure's shell command. Each %s takes a string and quotes it as one word.
 * For root, who may have no sudo, that word is left out.
 */
void add_step(struct check *check, const char *step, ...);

/* Adds a step that is already quoted. */
void add_command(struct check *check, const char *command);

/* Steps that write a file of one line as root, and that run `whichgpu VERB` on this daemon. */
void add_write_step(struct check *check, const char *path, const char *line);
void add_whichgpu_step(struct check *check, const char *verb);

/* The step after which the daemon has its caller's present environment and groups. */
void add_restart_step(struct check *check);

/* The same, for one variable that systemd's environment needs too. */
void add_restart_with_step(struct check *check, const char *variable);

/* Whether a command from here can change the kernel. If not, it advises where that can be done. */
bool can_change_host(struct check *check);

/* NVIDIA's device ids rise with the generations. */
#define FIRST_MAXWELL "1340"
#define FIRST_TURING "1e00"
#define FIRST_HOPPER "2300"
#define FIRST_BLACKWELL "2900"

/* NVIDIA's come first. */
enum software {
    NVIDIA_DRIVER,
    CUDA_LIBRARY,
    NVIDIA_VULKAN,
    NVIDIA_OPENCL,
    INTEL_OPENCL,
    MESA_OPENCL,
    CPU_OPENCL,
    INTEL_VULKAN,
    RADEON_VULKAN,
    NOUVEAU_VULKAN,
    MESA_VULKAN,
    VULKAN_LOADER_LIBRARY,
    OPENCL_LOADER_LIBRARY,
};

/* "Mesa's Vulkan driver (mesa-vulkan-drivers)", or just the first part on an unknown system. */
const char *package_name(const struct check *check, enum software software);

/* Advises installing it, and adds the step if this system's packages are known. */
void advise_install(struct check *check, enum software software);

/* What is unusual in the packages of this release of the distribution. */
enum release_trait {
    RELEASE_OLD_MESA = BIT(0),            /* no Vulkan on nouveau, and no Rusticl to rely on */
    RELEASE_OLD_INTEL_OPENCL = BIT(1),    /* it still has Gen8 to Gen11, and not yet Xe2 */
    RELEASE_OLDER_INTEL_OPENCL = BIT(2),  /* nor Meteor Lake */
    RELEASE_OLDEST_INTEL_OPENCL = BIT(3), /* nor anything after Tiger Lake */
    RELEASE_NO_INTEL_OPENCL = BIT(4),
    RELEASE_OLD_NVIDIA = BIT(5), /* no Hopper or Ada */
};
bool release_has(const struct check *check, enum release_trait trait);

/* No step if this system's packages are not known. */
void add_reinstall_step(struct check *check, enum software software);

/* A variable such as PATH without this file or folder; NULL if the variable does not list it. */
const char *variable_without(const struct check *check, const char *variable, const char *path);
bool variable_lists(const struct check *check, const char *variable, const char *path);

const char *folder_of(const struct check *check, const char *path);
bool is_macos(const struct check *check);

/* Whether it is in a system on a chip, whose drivers come with the board's software. */
bool is_soc(const struct gpu *gpu);

/* False for a management controller, and a virtual, powered-off or passed-through GPU. */
bool is_expected_to_work(const struct gpu *gpu);
