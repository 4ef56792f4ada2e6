/* The steps of environment_for, and what they share. */
#pragma once

#include "client/environment/environment.h"

#define VULKAN_DISABLE "VK_LOADER_DRIVERS_DISABLE"

void graphics_set(struct environment *environment);
void compute_set(struct environment *environment);

/* For --only. The first calls the others. */
void only_hide_others(struct environment *environment);
void vulkan_hide_others(struct environment *environment);
void egl_hide_others(struct environment *environment);
void opencl_hide_others(struct environment *environment);
void only_note_changes(struct environment *environment);

/* A variable as it is after the changes so far; and its entries, without empty ones. */
const char *environment_get(const struct environment *environment, const char *name);
struct texts environment_list(const struct environment *environment, const char *name,
                              const char *separators);

/* NULL unsets it. */
void environment_set(struct environment *environment, const char *name, const char *value);
void environment_set_list(struct environment *environment, const char *name, struct texts entries,
                          const char *separator);

#define environment_warn(environment, ...)                                                         \
    (*array_add((environment)->arena, &(environment)->warnings) =                                  \
         arena_printf((environment)->arena, __VA_ARGS__))
void environment_note_leak(struct environment *environment, const struct gpu *gpu, const char *api);

const char *texts_join(struct arena *arena, struct texts texts, const char *separator);
