#include "client/platform/session.h"

#include "base/files.h"
#include "client/platform/process.h"
#include "protocol/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Many systems leave the administrator's tools off a user's PATH. */
static bool has_tool(const char *name)
{
    char *path = xasprintf("/usr/sbin/%s", name);
    bool found = program_is_installed(name) || access(path, X_OK) == 0;
    free(path);
    return found;
}

static bool is_distribution(const char *word)
{
    struct buffer release = {0};
    bool found =
        file_read("/etc/os-release", 16 * KIB, &release) && text_contains(release.data, word);
    buffer_free(&release);
    return found;
}

static const struct switcher *find_switcher(void)
{
    for (const struct switcher *switcher = switchers; switcher->name; switcher++)
        if (has_tool(switcher->name) &&
            (!switcher->distribution || is_distribution(switcher->distribution)))
            return switcher;
    return NULL;
}

void session_add_evidence(struct sleep_evidence *evidence)
{
    evidence->switcher = find_switcher();
    evidence->has_tlp = has_tool("tlp");
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        evidence->variables[i] = getenv(session_variable_names[i]);
}

/* The kernel decides whose variables the caller may read. */
static void add_variables_of(struct arena *arena, struct sleep_evidence *evidence, int64_t pid)
{
    struct buffer entries = {0};
    bool is_read = file_read(arena_printf(arena, "/proc/%" PRId64 "/environ", pid), MIB, &entries);
    for (size_t at = 0; is_read && at < entries.length; at += strlen(entries.data + at) + 1) {
        const char *entry = entries.data + at;
        for (size_t i = 0; i < VARIABLE_COUNT; i++) {
            size_t length = strlen(session_variable_names[i]);
            if (text_starts_with(entry, session_variable_names[i]) && entry[length] == '=')
                evidence->variables[i] = arena_text(arena, entry + length + 1);
        }
    }
    buffer_free(&entries);
}

void session_add_compositors_variables(struct arena *arena, struct sleep_evidence *evidence)
{
    array_each (holder, evidence->holders.processes)
        if (holder->role == ROLE_DISPLAY_SERVER && holder->pid > 0 && !evidence->state.replay)
            add_variables_of(arena, evidence, holder->pid);
}
