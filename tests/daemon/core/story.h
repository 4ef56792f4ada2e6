/* Tells the core a story, in JSON with single quotes, and checks what it makes of it. */
#pragma once

#include "tests/daemon/core/core_json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define STORY(name) static void name(void **unused __attribute__((unused)))
#define TELL(name) cmocka_unit_test_setup_teardown(name, story_begin, story_end)

/* A GPU's members, to which a story adds its own. The last of two members with one name counts. */
#define INTEL                                                                                      \
    "'id':'0000:00:02.0','vendor_id':'8086','device_id':'a7a0','kind':'integrated',"               \
    "'state':'awake','driver':{'name':'i915'},'displays':[]"
#define GEFORCE                                                                                    \
    "'id':'0000:01:00.0','name':'GeForce','vendor_id':'10de','device_id':'28e0',"                  \
    "'kind':'discrete','state':'awake','driver':{'name':'nvidia','version':'1.0'},'displays':[]"
#define PANEL ",'displays':[{'name':'eDP-1','builtin':true,'lit':true}]"
#define DARK_PANEL ",'displays':[{'name':'eDP-1','builtin':true}]"
#define MONITOR ",'displays':[{'name':'DP-1','lit':true}]"
#define DARK_MONITOR ",'displays':[{'name':'DP-1'}]"
#define ASLEEP ",'state':'asleep'"
#define SECOND ",'id':'0000:02:00.0'"

extern struct core *core;

int story_begin(void **unused);
int story_end(void **unused);

/* Members of every later scan, such as 'power'. CUDA and an OpenCL driver `cl` are installed. */
void machine_has(const char *members);

/* Each applies a report; its events are what expect_events then looks at. */
void scan(const char *gpus);
void probe(const char *runtime, const char *members);
void fact(const char *text);

void pass_time(int64_t ms);
int64_t story_now_ms(void);
void restart(void);

/* Each member given must be there, with that value; arrays must have that length. */
void expect_state(const char *members);
void expect_gpu(const char *id, const char *members);
void expect_runtime(const char *name, const char *members);
void expect_events(const char *wanted);

struct probe_need need_of(const char *runtime);

int run_account_tests(void);
int run_active_tests(void);
int run_cause_tests(void);
int run_jobs_tests(void);
int run_join_tests(void);
int run_probing_tests(void);
