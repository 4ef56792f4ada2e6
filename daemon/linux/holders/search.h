/*
 * Decides which processes to examine, and when. New processes come first; then, while an open is
 * unexplained, the likely openers; then a walk through all of them, a millisecond at a time.
 */
#pragma once

#include "daemon/linux/holders/opens.h"

#define NEVER INT64_MAX

struct pid_stack {
    struct arena arena;
    struct pid_list list;
};

struct walk {
    struct pid_stack left;
    bool running;
    bool optional; /* it only looks for an opener, and ends when that is found */
    bool awaited;  /* the table is not whole until it, or the one that is due, has ended */
    bool refused;
    int64_t began_ms, due_ms;
    double cost_ms;
    struct budget budget;

    /* Of the last one that ended. */
    int64_t last_began_ms, last_ended_ms;
    double last_cost_ms;
};

struct search {
    struct device_files files;
    struct processes processes;
    struct opens opens;
    struct pids pids;
    struct pid_stack fresh, likely;
    struct walk walk;
    struct budget notice_budget;
    int64_t retry_ms;  /* when to look again for an opener */
    int64_t wanted_ms; /* when somebody last began to wait for the table */
    bool hidden;

    /* What last failed. It stands until a walk has made up for it; request regular looks till then.
     */
    struct short_text error;
    int64_t failed_ms;
};

enum search_reason {
    SEARCH_REGULAR, /* for the holders that come and go without a notice */
    SEARCH_ASKED,
    SEARCH_CHANGED, /* a GPU woke, slept or took the display */
};

void search_init(struct search *search);
void search_free(struct search *search);

void search_request(struct search *search, enum search_reason reason, int64_t now_ms);

/* Does a short part of the work. Returns when, on the steady clock, there is more; or NEVER. */
int64_t search_advance(struct search *search);

/* Takes note of what has failed. search_advance does so for its own work. */
void search_note_failures(struct search *search);

/* Whether notices are wanted now. They are not while too many of them have used up their budget. */
bool search_is_listening(const struct search *search);

/* Whether every open up to `time_ms` has been settled, and whether its holder is in the table. */
bool search_has_explained(const struct search *search, int64_t time_ms);
bool search_is_complete(const struct search *search, int64_t time_ms);
