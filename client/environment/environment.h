/* The changes to the caller's environment that send a program to some GPUs. */
#pragma once

#include "client/choose/allocation.h"
#include "client/environment/sandbox.h"

/* The variable in which --only notes what it changed. */
#define ONLY_NOTE "WHICHGPU_ONLY"

struct variable {
    const char *name, *value; /* a NULL value means that it must be unset */
};
struct variables ARRAY_OF(struct variable);

struct environment_options {
    bool only;            /* hide the other GPUs */
    bool by_index;        /* name devices by number, not by UUID */
    bool for_vulkan;      /* the program is known to use Vulkan */
    char *const *command; /* what is to be run; NULL or empty if that is not known */
};

/* An API that still opens a GPU that is to be hidden, whichever GPU the program then uses. */
struct leak {
    const char *gpu, *api;
};

struct environment {
    struct variables changes;
    struct texts warnings; /* only of what the user can change */
    struct leaks ARRAY_OF(struct leak) leaks;
    struct sandbox sandbox; /* looked for only under --only */

    /* For the steps that build it. */
    struct arena *arena;
    const struct allocation *caller;
    struct environment_options options;
    struct logical_devices devices;
    struct gpus chosen, others; /* the others that the caller could render or compute on */
};

/* Graphics go to the first of `devices`. The result lives in the allocation's arena. */
struct environment environment_for(const struct allocation *caller, struct logical_devices devices,
                                   struct environment_options options);

/* In this process. False, with errno set, if one could not be made. */
bool variables_apply(struct variables changes);

/* Gives this process back the variables that an outer --only changed, and returns those changes. */
struct variables only_undo(struct arena *arena);
