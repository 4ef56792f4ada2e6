/*
 * The command line, checked against a command's flags. Any error here exits as bad usage.
 *
 * A command is one `struct command`, declared here and listed in client/commands/table.c. Parsing
 * and --help read it. After a change, `make generate` updates the manual and the completions.
 */
#pragma once

#include "base/flag.h"
#include "client/terminal/fail.h"
#include "protocol/schema.h"

#define FLAG_GROUP_LIMIT 4

struct given_flag {
    const char *name, *value;
};

struct arguments {
    const struct command *command;
    bool command_given; /* false if it is the default */
    bool json;
    struct arena *arena; /* for whatever lives as long as the command */
    char **operands;     /* ends with NULL */
    int operand_count;
    struct given_flag *flags; /* in the order given; ends with an empty entry */
};

struct command {
    const char *name;
    const char *summary;                        /* one line of at most 64 columns */
    const char *operands;                       /* "N", or "[GPU]" if optional; see flag.h */
    const char *details;                        /* further lines for --help */
    const struct flag *flags[FLAG_GROUP_LIMIT]; /* groups, so that commands can share some */
    bool takes_program; /* any number of operands, and the flags end at the first */
    int failure_status; /* unless 0, the exit status that replaces 1, 2 and 3 */
    int (*run)(const struct arguments *arguments); /* gives the exit status */
};

struct command_group {
    const char *title;
    const struct command *commands[12]; /* ends with NULL */
};

/* Both end with an empty entry. */
extern const struct command_group command_groups[];
extern const struct flag global_flags[];

extern const struct command active_command, awake_command, bench_command, cordon_command,
    doctor_command, env_command, history_command, list_command, metrics_command, pick_command,
    pin_command, record_command, refresh_command, replay_command, report_command, run_command,
    show_command, split_command, status_command, stop_command, top_command, tray_command,
    wait_command, watch_command, who_command, why_command;

/* The command's own flags, then the global ones; NULL past the last. */
const struct flag *command_flag_at(const struct command *command, size_t index);

/* The commands in the order of --help, where the first is the default. NULL past the last. */
const struct command *command_at(size_t index);

/* Fails, with a suggestion, if there is none of that name. */
const struct command *command_named(const char *name);

struct arguments arguments_parse(int argc, char **argv);
void arguments_free(struct arguments *arguments);

/* `name` is the long name, with its dashes. If a flag is repeated, the last one is used. */
bool flag_given(const struct arguments *arguments, const char *name);
const char *flag_text(const struct arguments *arguments, const char *name); /* NULL if absent */
int64_t flag_duration_ms(const struct arguments *arguments, const char *name, int64_t absent);
int64_t flag_number(const struct arguments *arguments, const char *name, int64_t absent);

/* --format's template, or NULL. Fails on bad syntax, a field that `schema` lacks, or --json. */
extern const struct flag format_flags[];
const char *flag_format(const struct arguments *arguments, const struct schema *schema);

/* Fails if `name` was given together with any of `others`, which end with NULL. */
void flag_excludes(const struct arguments *arguments, const char *name, const char *const *others);

/* Reads a whole number from 0 to 2^53, which JSON holds exactly. */
bool number_parse(const char *text, int64_t *number);
