/* The core's only input, and so also a line of a recording. */
#pragma once

#include "protocol/sample.h"
#include "protocol/sleep_facts.h"

enum fact_type {
    FACT_UNKNOWN,
    FACT_SCAN,
    FACT_PROBE,
    FACT_RESUME,
    FACT_MEASURED,
    FACT_HOLDERS,
    FACT_LATE,
    FACT_SAMPLE,
    FACT_CORDON,
    /* These tell of the daemon and not of the machine, so no recording has them. */
    FACT_PROBE_STEP,
    FACT_BOOT, /* before the first scan: which boot of the machine this is */
    FACT_TIME, /* the time of core_due_ms has come */
};

/* What the scheduler has done, other than getting an answer. */
struct probe_step {
    enum {
        PROBES_REFRESHED, /* a user asked for the runtimes of `apis` */
        PROBE_STARTED,    /* this and the rest are about one runtime */
        PROBE_POSTPONED,  /* it never loaded the driver, so it is still needed */
        PROBE_DROPPED,    /* the machine changed while it ran */
    } kind;
    unsigned apis;
    bool wakes; /* the refresh may wake GPUs */
    enum api api;
    const char *name;
};

/* A time during which the machine was not watched. */
struct resume {
    int64_t from, to;
    const char *cause;
    struct number clock_step_ms; /* how far the wall clock was set forward meanwhile */
    bool kept_running;           /* the machine and the daemon did, so no probe is called for */
};

/* `type` says which of the other members is used. */
struct fact {
    enum fact_type type;
    struct scan scan;
    struct probe_answer probe;
    struct resume resume;
    struct measurements results;
    struct holder_update holders;
    struct lateness late;
    struct sample sample;
    const struct sleep_facts *sleep_facts; /* in a FACT_SAMPLE; or NULL */
    struct cordon cordon; /* without `since`, it clears the cordon and the faults */
    struct probe_step step;
    const char *boot_id;
};
struct facts ARRAY_OF(struct fact);

extern const struct schema fact_schema;

struct fact resume_fact(int64_t from_ms, int64_t to_ms, const char *cause);

/* How long the machine really went unobserved, which for a step of the clock alone is 0. */
int64_t resume_unobserved_ms(const struct resume *resume);
