#include "client/commands/choice.h"
#include "client/connection/launch.h"
#include "client/environment/launchers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares none */

/* The same statuses as env(1). */
enum { EXIT_RUN_FAILED = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

_Noreturn static void become(char *const *command)
{
    launch_end_temporary();
    execvp(command[0], command);
    fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run '%s': %s", command[0],
         strerror(errno));
}

static struct {
    char *const *command;
    struct ARRAY_OF(char *) variables;
} fallback;

static void fall_back(void)
{
    quit_set_cleanup(NULL);
    complain("running %s unchanged", fallback.command[0]);
    environ = fallback.variables.items;
    become(fallback.command);
}

/* From now on, whatever would end this process runs CMD instead. Bad flags still fail, here. */
static void prepare_fallback(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    needs_parse(arguments);
    selectors_split(arena, flag_text(arguments, "--gpu"));
    flag_duration_ms(arguments, "--timeout", -1);
    fallback.command = arguments->operands;
    for (char **variable = environ; *variable; variable++)
        *array_add(arena, &fallback.variables) = arena_text(arena, *variable);
    array_add(arena, &fallback.variables);
    quit_set_cleanup(fall_back);
}

static int run(const struct arguments *arguments)
{
    if (flag_given(arguments, "--fallback"))
        prepare_fallback(arguments);
    const char *objection = launcher_objection(arguments->arena, arguments->operands);
    if (objection)
        fail(EXIT_RUN_FAILED, "%s", objection);
    only_undo(arguments->arena);
    struct choice choice = choice_make(arguments, TO_RUN);
    if (!variables_apply(choice_variables(arguments, &choice)))
        fail(EXIT_RUN_FAILED, "cannot set a variable: %s", strerror(errno));
    quit_set_cleanup(NULL);
    become(arguments->operands);
}

static const struct flag flags[] = {
    {"--fallback", NULL, "if no GPU fits or no daemon answers, run CMD unchanged"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .summary = "Run a program on the best GPU, or on the one named",
    .operands = "-- CMD [ARG...]",
    .details = "CMD replaces the whichgpu process, and gets the variables that `whichgpu env`\n"
               "prints. No shell is used. Its GPUs, and the memory of --min-free, are claimed\n"
               "while it runs, so that other launches go elsewhere or wait; `who --claims` shows\n"
               "them. The exit status is that of CMD, or 125 if whichgpu failed or timed out,\n"
               "126 if CMD could not be run, and 127 if it was not found.\n",
    .flags = {choice_flags, needs_flags, waiting_flags, flags},
    .takes_program = true,
    .failure_status = EXIT_RUN_FAILED,
    .run = run,
};
