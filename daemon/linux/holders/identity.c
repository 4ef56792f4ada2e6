#include "daemon/linux/holders/identity.h"

#include "base/text.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/holders/roles.h"
#include "daemon/linux/holders/unit.h"
#include "daemon/linux/parse.h"
#include "daemon/platform.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define COMMAND_LIMIT 1024
#define ANCESTOR_LIMIT 3
#define START_TIME_FIELD 22 /* of /proc/PID/stat, where the name is field 2 */
#define LOOK_UP_AGAIN_MS MINUTE_MS

/* Names are remembered, because a look-up may go over the network. */
struct account {
    uid_t uid;
    const char *name;
    int64_t retry_ms; /* while it has no name */
};

static pthread_mutex_t accounts_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct arena accounts_arena;
static struct ARRAY_OF(struct account) accounts;

const char *account_name(struct number uid)
{
    if (!uid.known)
        return NULL;
    pthread_mutex_lock(&accounts_mutex);
    size_t at = 0;
    while (at < accounts.count && accounts.items[at].uid != uid.value)
        at++;
    if (at == accounts.count)
        array_add(&accounts_arena, &accounts)->uid = (uid_t)uid.value;
    const char *name = accounts.items[at].name;
    pthread_mutex_unlock(&accounts_mutex);
    return name;
}

void *account_names_read(const char *unused)
{
    (void)unused;
    pthread_mutex_lock(&accounts_mutex);
    for (size_t i = 0; i < accounts.count; i++) {
        struct account account = accounts.items[i];
        if (account.name || account.retry_ms > steady_clock_ms())
            continue;
        pthread_mutex_unlock(&accounts_mutex);
        struct passwd entry;
        struct passwd *found = NULL;
        char strings[16 * KIB];
        int error = getpwuid_r(account.uid, &entry, strings, sizeof strings, &found);
        pthread_mutex_lock(&accounts_mutex);
        if (found)
            accounts.items[i].name = arena_text(&accounts_arena, found->pw_name);
        else if (!error_is_shortage(error))
            accounts.items[i].retry_ms = steady_clock_ms() + LOOK_UP_AGAIN_MS;
    }
    pthread_mutex_unlock(&accounts_mutex);
    return NULL;
}

void *process_file_read(const char *path)
{
    bool is_command = text_equal(path_name(path), "cmdline");
    size_t length = 0;
    char *text = file_load(path, is_command ? COMMAND_LIMIT : 16 * KIB, &length);
    for (size_t i = 0; text && i < length; i++)
        if (!text[i])
            text[i] = ' ';
    if (text && length && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return text;
}

static char *read_text(int64_t pid, const char *name)
{
    return process_file_read(path_of("/proc/%" PRId64 "/%s", pid, name).text);
}

static bool is_loader(const char *name)
{
    static const char *const patterns[] = {"ld-linux*", "ld-musl-*", "ld-2.*.so", "ld.so*",
                                           "ld64.so*"};
    for (size_t i = 0; name && i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* The first of a loader's arguments that is not one of its options, or NULL. */
static const char *loaded_program(const char *arguments, size_t length)
{
    static const char *const with_value[] = {"--library-path",
                                             "--glibc-hwcaps-prepend",
                                             "--glibc-hwcaps-mask",
                                             "--inhibit-rpath",
                                             "--audit",
                                             "--preload",
                                             "--argv0"};
    bool skip = true;
    for (const char *word = arguments; word < arguments + length; word += strlen(word) + 1) {
        if (!skip && !text_starts_with(word, "--"))
            return word;
        skip = !skip && text_index(word, with_value, COUNT(with_value)) >= 0;
    }
    return NULL;
}

/* The kernel names a process after the file that it ran, which may be the dynamic loader. */
void *process_name_read(const char *folder)
{
    char *name = process_file_read(path_of("%s/comm", folder).text);
    size_t length = 0;
    char *arguments =
        is_loader(name) ? file_load(path_of("%s/cmdline", folder).text, 16 * KIB, &length) : NULL;
    const char *program = arguments ? loaded_program(arguments, length) : NULL;
    if (program && *path_name(program)) {
        free(name);
        name = xasprintf("%.*s", NAME_LENGTH, path_name(program));
    }
    free(arguments);
    return name;
}

/* The name may hold any bytes, so fields are counted from its closing bracket. */
static void read_start(struct identity *identity, int64_t pid)
{
    char *text = read_text(pid, "stat");
    const char *field = text ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    double ticks = parse_number(field ? field + 1 : NULL);
    free(text);
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    double age =
        (double)now.tv_sec + (double)now.tv_nsec / 1e9 - ticks / (double)sysconf(_SC_CLK_TCK);
    identity->start_ticks = number_of(ticks);
    identity->age_ms = number_of(age >= 0 ? age * SECOND_MS : NAN);
}

/* NULL if the process has gone. */
static struct identity *read_basics(int64_t pid)
{
    char *name = process_name_read(path_of("/proc/%" PRId64, pid).text);
    if (!name)
        return NULL;
    char *status = read_text(pid, "status");
    struct identity *identity = xcalloc(1, sizeof *identity);
    snprintf(identity->name.text, sizeof identity->name.text, "%s", name);
    identity->uid = count_of(parse_number(parse_field(status, "Uid:")));
    identity->parent = (int64_t)number_or(count_of(parse_number(parse_field(status, "PPid:"))), 0);
    free(status);
    free(name);
    return identity;
}

static void read_ancestors(struct identity *identity)
{
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", "fish", "timeout"};
    int64_t pid = identity->parent;
    for (int depth = 0; depth < ANCESTOR_LIMIT && pid > 0 && !identity->is_ours; depth++) {
        struct identity *ancestor = read_basics(pid);
        const char *name = ancestor ? ancestor->name.text : NULL;
        identity->is_ours = pid == getpid() || text_equal(name, "whichgpud");
        if (name && !*identity->started_by.text && text_index(name, shells, COUNT(shells)) < 0)
            identity->started_by = ancestor->name;
        pid = ancestor ? ancestor->parent : 0;
        free(ancestor);
    }
}

void *identity_read(const char *pid_text)
{
    int64_t pid = strtoll(pid_text, NULL, 10);
    struct identity *identity = read_basics(pid);
    if (!identity)
        return NULL;
    read_start(identity, pid);
    identity->unit = unit_read(pid);

    /* A job's workers come together. The thread lasts for one batch, so this cannot grow stale. */
    static _Thread_local struct identity last;
    if (identity->parent == last.parent) {
        identity->started_by = last.started_by;
        identity->is_ours = last.is_ours;
    } else {
        read_ancestors(identity);
        last = *identity->started_by.text ? *identity : (struct identity){0};
    }
    return identity;
}

void platform_identify(struct arena *arena, struct holder *process)
{
    struct identity *identity = read_basics(process->pid);
    if (!identity)
        return;
    char *command = read_text(process->pid, "cmdline");
    process->name = arena_text(arena, identity->name.text);
    process->command = command && *command ? arena_text(arena, text_trim(command)) : NULL;
    process->role = role_of_name(process->name);
    struct short_text unit = unit_read(process->pid);
    process->unit = *unit.text ? arena_text(arena, unit.text) : NULL;
    process->uid = identity->uid;
    if (!account_name(process->uid))
        account_names_read(NULL);
    process->user = account_name(process->uid);
    free(command);
    free(identity);
}
