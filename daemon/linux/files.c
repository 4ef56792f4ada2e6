#include "daemon/linux/files.h"

#include "base/text.h"
#include "daemon/capture/snapshot.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/snapshot_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Call it straight after a system call, while errno is that call's. */
static bool succeeded(const char *path, bool success)
{
    file_note_outcome(path, success ? 0 : errno);
    return success;
}

/* The system's call of that name, or the snapshot's. */
#define SYSTEM(call) (snapshot_in_use() ? snapshot_##call : (call))

struct path path_resolved(const char *path)
{
    struct path resolved;
    if (!succeeded(path, SYSTEM(realpath)(path, resolved.text) != NULL))
        resolved.text[0] = '\0';
    return resolved;
}

/* Without printf or a copy of the whole buffer, which together were a tenth of an idle scan. */
static const char *join(struct path *path, const char *folder, const char *name)
{
    if (strlen(folder) + strlen(name) + sizeof "/" > sizeof path->text)
        path->text[0] = '\0';
    else
        stpcpy(stpcpy(stpcpy(path->text, folder), "/"), name);
    return path->text;
}

/* One read, as sysfs expects. -1, with errno set, on failure. */
static ssize_t read_start(const char *path, char *bytes, size_t size)
{
    if (snapshot_in_use()) {
        const char *text = snapshot_load(path, size, &size);
        if (text)
            memcpy(bytes, text, size);
        return text ? (ssize_t)size : -1;
    }
    int fd = open(path, READ_FLAGS);
    if (fd < 0)
        return -1;
    ssize_t count = read(fd, bytes, size);
    int error = errno;
    close(fd);
    errno = error;
    return count;
}

struct short_text file_line(const char *folder, const char *name)
{
    struct short_text value = {""};
    struct path path;
    ssize_t count = read_start(join(&path, folder, name), value.text, sizeof value.text - 1);
    if (file_note_outcome(path.text, count > 0 ? 0 : count < 0 ? errno : ENODATA))
        value.text[strcspn(value.text, "\n")] = '\0';
    return value;
}

bool file_is(const char *folder, const char *name, const char *line)
{
    return strcmp(file_line(folder, name).text, line) == 0;
}

double file_number(const char *folder, const char *name)
{
    return parse_number(file_line(folder, name).text);
}

struct path file_link_target(const char *folder, const char *name)
{
    struct path path;
    struct path target;
    ssize_t length =
        SYSTEM(readlink)(join(&path, folder, name), target.text, sizeof target.text - 1);
    bool is_no_link = length < 0 && errno == EINVAL;
    succeeded(path.text, length >= 0 || is_no_link);
    target.text[length > 0 ? length : 0] = '\0';
    return target;
}

struct short_text file_link(const char *folder, const char *name)
{
    struct short_text value;
    snprintf(value.text, sizeof value.text, "%.127s",
             path_name(file_link_target(folder, name).text));
    return value;
}

bool file_exists(const char *folder, const char *name)
{
    struct path path;
    return succeeded(path.text, SYSTEM(access)(join(&path, folder, name), F_OK) == 0);
}

int file_access_error(const char *path)
{
    int error = SYSTEM(access)(path, R_OK | W_OK) == 0 ? 0 : errno;
    succeeded(path, !error || error_is_refusal(error) || error == EROFS);
    return error;
}

bool file_is_denied(const char *folder, const char *name)
{
    struct path path;
    return error_is_refusal(file_access_error(join(&path, folder, name)));
}

bool file_status(const char *path, struct stat *status)
{
    return succeeded(path, SYSTEM(stat)(path, status) == 0);
}

static char *load_from_snapshot(const char *path, size_t limit, size_t *length)
{
    const char *text = snapshot_load(path, limit, length);
    return text ? memcpy(xcalloc(1, *length + 1), text, *length) : NULL;
}

char *file_load(const char *path, size_t limit, size_t *length)
{
    char *text =
        (snapshot_in_use() ? load_from_snapshot : real_load)(path, limit, length ? length : &limit);
    succeeded(path, text != NULL);
    return text;
}

struct texts folder_list(struct arena *arena, const char *folder)
{
    struct texts names = {0};
    if (!succeeded(folder, (snapshot_in_use() ? snapshot_list : real_list)(arena, folder, &names)))
        return (struct texts){0};
    file_names_sort(names);
    return names;
}

void folder_each_link(const char *folder,
                      void (*visit)(void *context, const char *name, const char *target),
                      void *context)
{
    DIR *stream = opendir(folder);
    if (!succeeded(folder, stream != NULL))
        return;
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
        char target[PATH_MAX];
        ssize_t length = entry->d_name[0] == '.'
                             ? 0
                             : readlinkat(dirfd(stream), entry->d_name, target, sizeof target - 1);
        if (length < 0 && errno != ENOENT && errno != EINVAL)
            break;
        if (length > 0) {
            target[length] = '\0';
            visit(context, entry->d_name, target);
        }
    }
    file_note_outcome(folder, errno);
    closedir(stream);
}

/* The inode number tells a device from the one that had its name a moment ago. */
uint64_t folder_hash(const char *folder)
{
    if (snapshot_in_use())
        return 0; /* nothing changes in one */
    /* opendir would add a stat and 32 KiB of cold heap to each. */
    _Alignas(struct dirent64) char entries[4096];
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!succeeded(folder, fd >= 0))
        return 0;
    uint64_t sum = 0;
    ssize_t length;
    while ((length = getdents64(fd, entries, sizeof entries)) > 0) {
        for (const char *at = entries; at < entries + length;) {
            const struct dirent64 *entry = (const void *)at;
            sum += text_hash(entry->d_name) * (2 * entry->d_ino + 1);
            at += entry->d_reclen;
        }
    }
    bool whole = succeeded(folder, length == 0);
    close(fd);
    return whole ? sum : 0;
}

struct path hwmon_folder(const char *device)
{
    struct arena scratch = {0};
    struct texts sensors = folder_list(&scratch, path_of("%s/hwmon", device).text);
    struct path folder = path_of("%s/hwmon/%s", device, sensors.count ? sensors.items[0] : "");
    arena_free(&scratch);
    return folder;
}
