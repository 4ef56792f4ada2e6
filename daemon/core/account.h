/*
 * The one account of who uses each GPU: who holds it, who works on it, who woke it and what keeps
 * it awake. `busy`, `who`, `why`, the causes of events and the timeline are all views of it.
 */
#pragma once

#include "daemon/core/cache.h"
#include "protocol/event.h"

struct core;
struct suspects;

enum action_kind {
    ACTION_OPENED,
    ACTION_USED,
    ACTION_RELEASED,
    ACTION_WOKE, /* the kernel's trace says so; with pid 0, of the kernel itself */
};

/* Something that a process did since its GPU last woke, slept or switched. */
struct action {
    enum action_kind kind;
    const char *gpu;
    struct process process; /* its pid is 0 if it could not be identified */
    const char *started_by;
    int64_t at_ms;
    const char *sysfs_file; /* if that is what it opened */
};
struct actions ARRAY_OF(struct action);

struct gpu_account {
    const char *gpu;

    /* How far its last sample can be trusted, and what that showed besides its processes. */
    int64_t sampled_at;  /* or tried */
    bool has_figures;    /* its load and memory were read */
    bool stale;          /* something may have begun since */
    bool unowned_memory; /* much of it is used by no process that is known */
    int64_t unowned_load_since;
    int64_t opened_at; /* when a program last opened it */

    /* After a boot or a clearing, they last only until the driver answers or cannot be asked. */
    bool faults_outdated;

    int64_t job_seen_at; /* when a known process last was a job */
    int64_t quiet_since; /* when it woke, or a display or work last held it up */
    bool in_use;         /* one does now */
    bool held_up;        /* or load that is too brief to tell */

    /* What the `busy` and `idle` events have said. */
    enum tristate announced;
    int64_t wrong_since; /* 0 while that is true */
    bool recalled;       /* it was said before a restart, and has not been checked since */
};
struct gpu_accounts ARRAY_OF(struct gpu_account);

/* The times awake are in the cache, since they outlast a restart. */
struct account {
    /* What the sources have told. */
    const struct holders *table; /* in pid order; NULL until there is one */
    struct actions actions;
    struct openers openers;
    struct sample samples; /* the latest of each GPU, by its id */
    const struct sleep_facts *sleep_facts;

    struct gpu_accounts gpus;
    struct wake_runs wake_runs;

    /* Derived: the table and the drivers' lists as one, each with its `job`. */
    struct holder_list processes;
};

extern const struct schema gpu_account_schema;

/* account.c: keeps the parts in step. */

/* Copies all that `account` points to into `arena`, except what is derived. */
void account_move(struct arena *arena, struct account *account);

/* Finds or adds it. Pointers to the others are then no longer valid. */
struct gpu_account *account_of(struct core *core, const char *gpu_id);

/* The last step for every fact. It adds the `health`, `busy` and `idle` events. */
void account_follow(struct core *core, const struct state *before, struct events *events);

/* holders.c: who holds each GPU, and who has opened it lately. */

void holders_take(struct core *core, const struct holder_update *update);
int holders_compare(const void *a, const void *b);

/* NULL unless this process holds this GPU. `sorted` is in the order of holders_compare. */
const struct holder *holders_search(struct holder_list sorted, const char *gpu_id, int64_t pid);

/* When this process last did one of `kinds`, a BIT for each, to this GPU; or 0. */
int64_t actions_last_ms(struct actions actions, uint32_t kinds, const char *gpu_id, int64_t pid);

struct openers openers_now(struct arena *arena, const struct account *account, int64_t now_ms);

/* samples.c: what the drivers have said of each GPU, for as long as it can be true. */

void samples_take(struct core *core, const struct sample *sample);
void samples_expire(struct core *core, const struct state *before);

/* Finds or adds it. Pointers to the others are then no longer valid. */
struct gpu_sample *samples_entry(struct core *core, const char *gpu_id);

void samples_note_open(struct core *core, const struct device_open *open, int64_t at_ms);

/* When its sample becomes stale by age alone, or 0. */
int64_t samples_expiry_ms(const struct core *core, const struct gpu_account *own);

/* jobs.c: what is a job, and when a GPU is idle. */

/* Derives `processes`. */
void jobs_judge(struct core *core);

/* Looks in the samples just taken for load and memory that no process accounts for. */
void jobs_note_figures(struct core *core);

/* Whether load that no process accounts for has lasted long enough to be a job. */
bool jobs_has_unowned_load(const struct gpu_account *own);

/* Sets `busy` and `jobs`. */
void jobs_count(struct core *core, struct gpu *gpu);

/* Adds the `busy` and `idle` events for changes that have lasted. */
void jobs_announce(struct core *core, struct events *events);

/* Whether this process was measured to do more than draw a desktop. */
bool jobs_is_working(const struct core *core, const struct holder *holder);

/* busy.c: each time busy, and whose jobs ran in it. */

void busy_follow(struct core *core);

/* Tells each `idle` event what ended, and forgets the times busy that are over. */
void busy_end(struct core *core, struct events events);

/* Leaves out a time that was not observed. */
void busy_skip(struct core *core, const struct resume *resume);

struct user_times busy_users_until(struct arena *arena, const struct busy_time *busy,
                                   int64_t until_ms);

/* faults.c: how long a fault lasts. */

struct faults faults_after_sample(struct arena *arena, struct faults faults,
                                  const struct gpu_sample *sample);
void faults_take_alarms(struct core *core, struct gpu_samples alarms);
void faults_drop_if_outdated(struct core *core, struct gpu_sample *entry);
void faults_clear(struct core *core, const char *gpu_id);
void faults_note_boot(struct core *core, const char *boot_id);

/* To the cache, and from the one that an earlier run left. */
void faults_remember(struct core *core);
void faults_recall(struct core *core, struct kept_faults_list saved);

/* health.c */

/* Sets or clears a cordon, and returns the event for that, if any. */
struct events health_take_cordon(struct core *core, const struct cordon *cordon);

/* Sets `failed` and `lost`. Returns whether that changed any. */
bool health_mark_failures(struct known_gpus gpus, struct gpu_samples samples);

/* Sets `health`, `health_reason`, `faults` and `cordoned`, which overrules `usable`. */
void health_judge(struct arena *arena, struct state *state, struct gpu_samples samples,
                  const struct cache *cache);
void health_announce(struct arena *arena, struct events *events, const struct state *before,
                     const struct state *after);

/* sleep.c: whether a GPU may sleep, and since when it is in its state. */

void sleep_take_facts(struct core *core, const struct sleep_facts *facts);
bool sleep_is_possible(const struct core *core, const struct gpu *gpu);

/* Both take the events of a scan. The second gives a cause to each wake that still has none. */
void sleep_note_changes(struct core *core, struct events events, const struct scan *old_scan);
void sleep_explain_wakes(struct core *core, struct events events, const struct suspects *suspects);

/* sampling.c: updates `held_up` and `quiet_since`. */
void sampling_follow(struct core *core);
bool sampling_is_held_up(const struct core *core, const struct gpu *gpu); /* by a display or work */

/* blame.c: which process, if any, made a GPU wake or let it sleep. */

#define CAUSE_KERNEL "the kernel or the firmware woke it"

/* The actions that can explain what one scan found. */
struct suspects {
    struct actions actions;
    int64_t unseen_ms;   /* from this time on, the scan before did not see what happened */
    int64_t earliest_ms; /* an open before this time woke nothing that is seen to wake now */
    int64_t now_ms;
};
struct suspects suspects_of_scan(struct actions actions, struct number previous_ago_ms,
                                 int64_t now_ms);

/*
 * Each gives NULL if there is none. An action that the scan before had already seen loses to any
 * other possible cause that came later, at `rival_ms`.
 */
const struct action *suspects_waker(const struct suspects *suspects, const char *gpu_id,
                                    int64_t rival_ms);
const struct action *suspects_last_holder(const struct suspects *suspects, const char *gpu_id,
                                          int64_t rival_ms);

const struct action *suspects_closer(const struct suspects *suspects, const char *gpu_id);

/* Sets the event's `process`, and returns its cause. */
const char *blame(struct arena *arena, struct event *event, const struct action *action);

/* Gives a cause to each wake that has none, if the trace shows that no process made it. */
void suspects_blame_kernel(const struct suspects *suspects, struct events events);

/* What came before one wake, sleep or switch does not explain the next. */
void suspects_dismiss(struct actions *actions, struct events events);

/* awake.c: each time awake, and who held the GPU for how long. */

/*
 * After a scan, begins a time awake for each GPU that woke, and ends it, in its event, for each
 * that slept or went.
 */
void awake_follow_scan(struct core *core, struct events events, const struct suspects *suspects);
void awake_follow_processes(struct core *core);

/* Leaves out a time that was not observed. */
void awake_skip(struct core *core, const struct resume *resume);

/* wake_runs.c: wakes that come again and again. */

void wake_runs_follow(struct core *core, struct events events);

/* The wake at this time has turned out to be a program's. */
void wake_runs_withdraw(struct core *core, const char *gpu_id, int64_t at_ms);

/* Those of three wakes or more that have not stopped. */
struct wake_runs wake_runs_now(struct arena *arena, const struct account *account, int64_t now_ms);

/* Whether something that has happened `count` times, evenly, is not overdue. */
bool repetition_goes_on(int64_t count, int64_t first_ms, int64_t last_ms, int64_t now_ms);

/* charges.c: charges each moment of a time awake once, to the first reason at that moment. */

void charges_follow(struct core *core);

/* With the present cause charged up to `end_ms`. */
struct charges charges_until(struct arena *arena, const struct awake_time *awake, int64_t end_ms);
struct charges charges_at_sleep(struct core *core, const struct awake_time *awake);

/* When the first reason may change by age alone, or 0. */
int64_t charges_due_ms(const struct awake_time *awake);
