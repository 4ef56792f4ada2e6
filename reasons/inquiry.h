/* The search for one GPU's reasons: what each finder sees, and how it writes a reason. */
#pragma once

#include "reasons/reasons.h"

#define NAMES_SHOWN 5
#define SHARER_LIMIT 16
#define LEAVE_IT_RUNNING "Leave it running, and look in its log for why it does that."

struct inquiry {
    struct arena *arena;
    const struct sleep_evidence *evidence;
    const struct gpu *gpu;
    const struct gpu_sleep_facts *facts; /* of this GPU, like the next two */
    const struct awake_period *period;
    struct holder_list holders;
    bool only_first; /* the reasons after the first, and after those that share with it, are unused
                      */
    struct explanation result;
};

/* Starts a reason, with its summary. `process` may be NULL. */
PRINTF(4, 5)
void reason_add(struct inquiry *inquiry, enum reason_code code, const struct process *process,
                const char *format, ...);

/* Each changes the latest reason. The first marks it as only likely, and its message says so. */
void reason_doubt(struct inquiry *inquiry);
void reason_set_subject(struct inquiry *inquiry, const char *name);

/* Each adds to the latest reason: a sentence of its message or its cure, or its command. */
PRINTF(2, 3) void reason_say(struct inquiry *inquiry, const char *format, ...);
PRINTF(2, 3) void reason_advise(struct inquiry *inquiry, const char *format, ...);
void reason_set_command(struct inquiry *inquiry, const char *command);

/* "blender (pid 42)" */
const char *process_words(struct arena *arena, struct process process);

/* "a, b and c", with at most NAMES_SHOWN names. */
const char *list_words(struct arena *arena, struct texts names);

/* Whether it is a laptop's second GPU, which should normally sleep. */
bool is_laptop_card(const struct inquiry *inquiry);

/* Whether being awake is no problem: it is integrated, or it cannot sleep and is in no laptop. */
bool needs_no_cure(const struct inquiry *inquiry);

bool is_on_mac(const struct inquiry *inquiry);

/* Init and logind only keep copies of the display server's files. */
bool holds_only_copies(const struct holder *holder);

/* Whether a GPU that was last used at this time could still be waiting to fall asleep. */
bool is_recent(const struct inquiry *inquiry, int64_t time);

/* Whether it is sure to be. */
bool is_within_idle_delay(const struct inquiry *inquiry, int64_t time);

/* What this process has done with the GPU since that woke; NULL if nothing. */
const struct use *period_use(const struct inquiry *inquiry, int64_t pid);

/* Whether it held the GPU while that slept, and has not been seen to use it since. */
bool has_slept_under(const struct inquiry *inquiry, const struct holder *holder);

/* Whether one of the reasons so far names this process. */
bool is_blamed(const struct inquiry *inquiry, int64_t pid);

/* "12 times, about every 2 s". `count` is at least 2. */
const char *repetition_words(struct arena *arena, int64_t count, int64_t first_ms, int64_t last_ms);

/* processes.c */
bool holds_gpu_itself(const struct holder *holder);
void advise_program(struct inquiry *inquiry, const struct process *process);

/* Whether it is of a kind that can keep a GPU awake unseen, such as one that keeps NVML open. */
bool is_suspect(const struct inquiry *inquiry, const struct holder *holder);
void add_suspect(struct inquiry *inquiry, const struct holder *holder);

/* wakes.c: when anything was last seen to use the GPU since that woke; or 0. */
int64_t last_use_ms(const struct inquiry *inquiry);

/* modes.c */
const struct switcher *switcher_for(const struct inquiry *inquiry); /* most know only NVIDIA's */
void advise_hybrid_mode(struct inquiry *inquiry);
void advise_switching_off(struct inquiry *inquiry);
void find_mux(struct inquiry *inquiry);

/*
 * session.c: adds to a display's reason if the compositor draws it on another GPU. Returns whether
 * that gave the reason its cure.
 */
bool explain_copying(struct inquiry *inquiry);

/* The other finders, each in the file of its subject. The "likely" ones are a last resort. */
void find_displays(struct inquiry *inquiry);
void find_likely_displays(struct inquiry *inquiry);
void find_users(struct inquiry *inquiry);
void find_wakers(struct inquiry *inquiry);
void find_idle_wakers(struct inquiry *inquiry);
void find_firmware(struct inquiry *inquiry);
void find_settling(struct inquiry *inquiry);
void find_likely_holders(struct inquiry *inquiry);
void find_repeated_wakes(struct inquiry *inquiry);
void find_pollers(struct inquiry *inquiry);
void find_pollers_of_any_wake(struct inquiry *inquiry);
void find_services(struct inquiry *inquiry);
void find_likely_services(struct inquiry *inquiry);
void find_environment(struct inquiry *inquiry);
void find_siblings(struct inquiry *inquiry);
void find_shallow_sleep(struct inquiry *inquiry);
void find_settings(struct inquiry *inquiry);
bool find_inability(struct inquiry *inquiry); /* true if no setting could help */
void find_usual_state(struct inquiry *inquiry);
void find_hidden_jobs(struct inquiry *inquiry);
void admit_unexplained(struct inquiry *inquiry);
void judge_unplugging(struct inquiry *inquiry);
