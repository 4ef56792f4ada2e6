#include "client/doctor/check.h"

#include "base/buffer.h"
#include "client/terminal/quote.h"

#include <string.h>

/* Takes `addition`, which is from malloc. */
static void append(struct arena *arena, const char **text, const char *separator, char *addition)
{
    addition = arena_adopt(arena, addition);
    *text = *text ? arena_printf(arena, "%s%s%s", *text, separator, addition) : addition;
}

void say(struct check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(check->arena, &check->finding.problem, " ", xvasprintf(format, arguments));
    va_end(arguments);
}

void advise(struct check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(check->arena, &check->finding.advice, " ", xvasprintf(format, arguments));
    va_end(arguments);
}

void add_step(struct check *check, const char *step, ...)
{
    struct buffer text = {0};
    va_list words;
    va_start(words, step);
    while (*step) {
        if (text_starts_with(step, "%s")) {
            char *word = shell_quote(va_arg(words, const char *));
            buffer_add_text(&text, arena_adopt(check->arena, word));
            step += strlen("%s");
        } else if (text_starts_with(step, "sudo ") && check->caller->is_root) {
            step += strlen("sudo ");
        } else {
            buffer_add(&text, step++, 1);
        }
    }
    va_end(words);
    append(check->arena, &check->finding.command, " && ", buffer_finish(&text));
}

void add_command(struct check *check, const char *command)
{
    append(check->arena, &check->finding.command, " && ", xstrdup(command));
}

void add_write_step(struct check *check, const char *path, const char *line)
{
    if (strchr(line, '\\')) /* which some shells' echo would interpret */
        add_step(check, "printf %s %s | sudo tee %s", "%s\\n", line, path);
    else
        add_step(check, "echo %s | sudo tee %s", line, path);
}

/* Run from a build tree, this program is not on PATH. */
void add_whichgpu_step(struct check *check, const char *verb)
{
    const char *program = check->caller->program;
    const char *socket = check->caller->socket;
    if (!program || variable_lists(check, "PATH", folder_of(check, program)))
        program = "whichgpu";
    add_step(check, arena_printf(check->arena, "%%s %s%s", verb, socket ? " --socket %s" : ""),
             program, socket);
}

void add_restart_step(struct check *check)
{
    if (check->evidence->status.system)
        advise(check, "Make the same change in the system daemon's service, and restart it.");
    else
        add_whichgpu_step(check, "stop");
}

void add_restart_with_step(struct check *check, const char *variable)
{
    if (check->evidence->under_systemd)
        add_step(check, "systemctl --user import-environment %s", variable);
    add_restart_step(check);
}

bool can_change_host(struct check *check)
{
    const char *place = check->inspection->wsl ? "That has to be done in Windows, not in WSL."
                        : check->inspection->container
                            ? "That has to be done on the host, not in this container."
                            : NULL;
    if (place && !text_contains(check->finding.advice, place))
        advise(check, "%s", place);
    return !place;
}

const char *variable_without(const struct check *check, const char *variable, const char *path)
{
    struct buffer others = {0};
    bool found = false;
    for (char *rest = arena_text(check->arena, check->caller->variable(variable)); rest;) {
        const char *entry = strsep(&rest, ":");
        if (*entry && check->caller->same_file(entry, path))
            found = true;
        else if (*entry)
            buffer_printf(&others, "%s%s", others.length ? ":" : "", entry);
    }
    const char *list = arena_adopt(check->arena, buffer_finish(&others));
    return found ? list : NULL;
}

bool variable_lists(const struct check *check, const char *variable, const char *path)
{
    return variable_without(check, variable, path) != NULL;
}

const char *folder_of(const struct check *check, const char *path)
{
    const char *slash = strrchr(path, '/');
    return arena_printf(check->arena, "%.*s", slash ? (int)(slash - path) : 0, path);
}

bool is_macos(const struct check *check)
{
    return check->inspection->os == OS_MACOS;
}

bool is_soc(const struct gpu *gpu)
{
    return gpu->kind == KIND_INTEGRATED && !gpu->device_id;
}

bool is_expected_to_work(const struct gpu *gpu)
{
    return (gpu->kind == KIND_INTEGRATED || kind_is_discrete(gpu->kind)) &&
           gpu->state != STATE_OFF && !gpu->guest;
}
