/* Runs a helper program, with a deadline, so that a driver can harm only that process. */
#pragma once

#include "protocol/schema.h"

#include <uv.h>

/* A report is valid only during the call that it is passed to. */
struct helper {
    struct helper_run *run; /* NULL once it is reaped: until then it must not be started again */
    const struct schema *schema; /* of its report, which has a struct probe_outcome merged in */

    /*
     * Called once with the report, or with one that says how it failed. If the program had to be
     * killed, it is called again with NULL when that has worked.
     */
    void (*ended)(struct helper *helper, void *fact);

    /*
     * Set only for a program that keeps running, and prints a report per line. Each line renews its
     * deadline, and `ended` only ever gets a failure.
     */
    void (*heard)(struct helper *helper, void *fact);

    /*
     * For `ended`: the failure says nothing about the driver, which was never loaded. A GPU had
     * fallen asleep, or the system was short of something.
     */
    bool postponed;
};

/* `arguments` is NULL or ends with one. No callback is made before this returns. */
void helper_start(struct helper *helper, uv_loop_t *loop, const char *program,
                  const char *const *arguments, int64_t timeout_ms);

/* Sends one byte to a program that keeps running, on the descriptor that it reports on. */
void helper_nudge(struct helper *helper);

/* Kills it, and makes no more callbacks. The loop runs until it is reaped. */
void helper_abandon(struct helper *helper);

/* Whether any helper has been running since this time on the steady clock. For any thread. */
bool helper_ran_since(int64_t steady_ms);
