/*
 * Runs a helper program, with a deadline, so that a driver can harm only that process. It is the
 * daemon's only way to start one.
 */
#pragma once

#include "protocol/probe.h"

#include <uv.h>

/* A reply is valid only during the call that it is passed to. */
struct helper {
    struct helper_run *run; /* NULL once it is reaped: until then it must not be started again */
    const struct schema *schema; /* of its reply, which has a struct probe_outcome merged in */

    /*
     * Called once with the reply, or with one that says how it failed. If the program had to be
     * killed, it is called again with NULL when that has worked.
     */
    void (*ended)(struct helper *helper, void *reply);

    /*
     * Set only for a program that keeps running, and prints a reply per line. Each line renews its
     * deadline, and `ended` only ever gets a failure.
     */
    void (*heard)(struct helper *helper, void *reply);

    /*
     * For `ended`: the failure says nothing about the driver, which was never loaded. A GPU had
     * fallen asleep, or the system was short of something.
     */
    bool postponed;

    bool opens_no_gpu;
};

/* Call it once, before any helper or thread is started. It edits the environment. */
void helper_prepare(uv_loop_t *loop);

/*
 * `program` is one of ours, or an absolute path. `arguments` is NULL or ends with one. No callback
 * is made before this returns.
 */
void helper_start(struct helper *helper, uv_loop_t *loop, const char *program,
                  const char *const *arguments, int64_t timeout_ms);

/*
 * For any thread but the loop's: runs a shell script that opens no GPU, and waits for its reply, or
 * for one that says how it failed.
 */
const struct probe_outcome *helper_run_script(struct arena *arena, const char *script,
                                              int64_t timeout_ms);

/* Sends one byte to a program that keeps running, on the descriptor that it replies on. */
void helper_nudge(struct helper *helper, char byte);

/* Kills it, and makes no more callbacks. The loop runs until it is reaped. */
void helper_abandon(struct helper *helper);

/* Whether a helper that may open a GPU has run since this steady time. For any thread. */
bool helper_ran_since(int64_t steady_ms);
