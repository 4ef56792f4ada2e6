/* Other programs, started with default signals and no descriptors but the three standard ones. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct program {
    const char *const *argv;      /* argv[0] is looked for on PATH */
    const char *const *variables; /* to add to its environment: name, value, ..., NULL */
    int input, output, errors;    /* descriptors; 0 means /dev/null */
    bool detached;                /* in a session of its own, and not our child */
};

/* The child to wait for, unless it is detached; or -1, with errno set. */
pid_t process_start(const struct program *program);

/* The same, with a pipe as its `standard_fd`. On success the caller closes `*our_end`. */
pid_t process_start_piped(struct program program, int standard_fd, int *our_end);

/* Its exit status as a shell would give it: 127 if it could not run, 128 + N after signal N. */
int process_wait(pid_t pid);

/* The file that execvp would run, or NULL. The caller frees it. */
char *program_find(const char *name);

/* Whether it is on PATH. */
bool program_is_installed(const char *name);

/* Moves `fd` out of the way of a script's redirections, if it can, and gives its number. */
int descriptor_move_up(int fd, bool survives_exec);
