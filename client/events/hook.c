#include "client/events/hook.h"

#include "client/platform/process.h"
#include "client/terminal/format.h"
#include "client/terminal/output.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name, *template;
} variables[] = {
    {"WHICHGPU_STREAM", "{stream|}"}, {"WHICHGPU_SEQ", "{seq|}"},   {"WHICHGPU_TIME", "{time|}"},
    {"WHICHGPU_TYPE", "{type|}"},     {"WHICHGPU_GPU", "{gpu|}"},   {"WHICHGPU_NAME", "{name|}"},
    {"WHICHGPU_FROM", "{from|}"},     {"WHICHGPU_TO", "{to|}"},     {"WHICHGPU_CAUSE", "{cause|}"},
    {"WHICHGPU_ACTIVE", "{active|}"}, {"WHICHGPU_MODE", "{mode|}"},
};

int hook_run(const char *command, const cJSON *event)
{
    struct arena arena = {0};
    const char *pairs[2 * COUNT(variables) + 1] = {0};
    for (size_t i = 0; i < COUNT(variables); i++) {
        pairs[2 * i] = variables[i].name;
        pairs[2 * i + 1] = arena_adopt(&arena, format_expand(variables[i].template, event));
    }
    struct program shell = {.argv = (const char *[]){"/bin/sh", "-c", command, NULL},
                            .variables = pairs,
                            .output = STDOUT_FILENO,
                            .errors = STDERR_FILENO};
    int input;
    pid_t pid = process_start_piped(shell, STDIN_FILENO, &input);
    if (pid > 0) {
        dprintf(input, "%s\n", arena_adopt(&arena, json_print_escaped(event)));
        close(input);
    }
    arena_free(&arena);
    return process_wait(pid);
}
