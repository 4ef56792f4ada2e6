#include "tests/fakes/fake.h"

#include "base/buffer.h"
#include "base/text.h"
#include "protocol/limits.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HANG_SECONDS 600 /* so that a failed test leaves no process for ever */
#define FLOOD_MIB 4096

const cJSON *fake_script;

static cJSON *environment(void)
{
    cJSON *variables = cJSON_CreateArray();
    for (char **variable = environ; *variable; variable++)
        json_append(variables, json_new_string(*variable));
    return variables;
}

void fake_log(const char *event)
{
    cJSON *entry = cJSON_CreateObject();
    json_set_string(entry, "library", json_string(fake_script, "name"));
    json_set_string(entry, "event", event);
    json_set_number(entry, "pid", getpid());
    json_set(entry, "environment", environment());

    /* One write, so that the lines of several processes do not mix. */
    char *text = json_print(entry);
    char *line = xasprintf("%s\n", text);
    int log = open(json_string(fake_script, "log"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log < 0 || write(log, line, strlen(line)) < 0)
        abort();
    close(log);
    free(line);
    free(text);
    cJSON_Delete(entry);
}

static char *script_path;

/* A script is replaced, never edited. One that has stood for a while need not be read again. */
static bool is_unchanged(void)
{
    static struct stat last;
    struct stat now;
    if (stat(script_path, &now) < 0)
        return false;
    bool same = now.st_ino == last.st_ino && now.st_ctime == last.st_ctime;
    if (time(NULL) > now.st_ctime + 1)
        last = now;
    return same;
}

/* Returns whether the script differs from the one that was read last. */
static bool read_script(void)
{
    static struct buffer last;
    struct buffer text = {0};
    char block[4096];

    if (is_unchanged())
        return false;
    FILE *file = fopen(script_path, "re");
    if (!file && !fake_script)
        abort();
    for (size_t length; file && (length = fread(block, 1, sizeof block, file));)
        buffer_add(&text, block, length);
    if (file)
        fclose(file);
    if (!file || text_equal(text.data, last.data)) {
        buffer_free(&text);
        return false;
    }
    static cJSON *scripts; /* callers may still point into earlier ones */
    scripts = scripts ? scripts : cJSON_CreateArray();
    fake_script = json_append(scripts, json_parse(text.data, text.length, NULL));
    buffer_free(&last);
    last = text;
    return true;
}

__attribute__((constructor)) static void load(void)
{
    Dl_info self;
    char *library = dladdr(&fake_script, &self) ? realpath(self.dli_fname, NULL) : NULL;
    script_path = xasprintf("%s.json", library ? library : "");
    free(library);
    read_script();
    fake_log("load");
}

static void crash(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL); /* past a sanitizer's handler */
    raise(SIGSEGV);
}

static void hang(void)
{
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    sleep(HANG_SECONDS);
    _exit(EXIT_FAILURE);
}

static void exit_early(void)
{
    _exit(EXIT_SUCCESS);
}

static void print_garbage(int fd)
{
    dprintf(fd, "\033[31m{\"status\": \xff\xfe driver says hello\n");
}

static void noise(void)
{
    print_garbage(STDOUT_FILENO);
    print_garbage(STDERR_FILENO);
}

static void garbage(void)
{
    print_garbage(REPLY_FD);
}

static void pour(int fd)
{
    static char block[MIB];
    memset(block, 'x', sizeof block);
    for (int i = 0; i < FLOOD_MIB && write(fd, block, sizeof block) > 0; i++)
        continue;
}

static void flood(void)
{
    pour(REPLY_FD);
}

static void flood_stdout(void)
{
    pour(STDOUT_FILENO);
}

/* The child keeps the report's descriptor open. It has logged its pid by the time this returns. */
static void leave_child(void)
{
    int logged[2];
    char byte;

    if (pipe(logged) != 0)
        abort();
    if (fork() == 0) {
        fake_log("child");
        close(logged[1]);
        hang();
    }
    close(logged[1]);
    if (read(logged[0], &byte, 1) < 0)
        abort();
}

static void leave_child_and_hang(void)
{
    leave_child();
    hang();
}

static const struct {
    const char *name;
    void (*commit)(void);
} faults[] = {
    {"crash", crash},
    {"hang", hang},
    {"exit", exit_early},
    {"noise", noise},
    {"garbage", garbage},
    {"flood", flood},
    {"flood-stdout", flood_stdout},
    {"children", leave_child},
    {"children-then-hang", leave_child_and_hang},
};

static void commit_fault(void)
{
    for (size_t i = 0; i < COUNT(faults); i++)
        if (json_is(fake_script, "fault", faults[i].name))
            faults[i].commit();
}

void fake_follow_script(void)
{
    if (read_script())
        commit_fault();
}

void fake_initialise(void)
{
    static bool done;
    const char *gate = json_string(fake_script, "gate");

    if (done)
        return;
    done = true;
    fake_log("init");
    for (int waits = 0; gate && access(gate, F_OK) != 0 && waits < HANG_SECONDS * 100; waits++)
        poll(NULL, 0, 10);
    json_each (node, json_get(fake_script, "opens")) {
        int fd = open(node->valuestring, O_RDWR | O_CLOEXEC);
        if (fd >= 0)
            close(fd);
    }
    commit_fault();
}

int fake_error(void)
{
    return (int)json_integer(fake_script, "error", 0);
}

const cJSON *fake_devices(void)
{
    return json_get(fake_script, "devices");
}

long fake_answer(const cJSON *device, const char *key, void *value, size_t room)
{
    const char *hex = json_string(device, key);
    size_t length = hex ? strlen(hex) / 2 : 0;

    if (!hex || (value && length > room))
        return -1;
    for (size_t i = 0; value && i < length; i++) {
        char pair[] = {hex[2 * i], hex[2 * i + 1], '\0'};
        ((unsigned char *)value)[i] = (unsigned char)strtoul(pair, NULL, 16);
    }
    return (long)length;
}

long fake_numbered_answer(const cJSON *device, unsigned key, void *value, size_t room)
{
    char name[16];
    snprintf(name, sizeof name, "%u", key);
    return fake_answer(device, name, value, room);
}
