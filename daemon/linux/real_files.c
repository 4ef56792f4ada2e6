#include "daemon/linux/real_files.h"

#include "base/buffer.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

struct path path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return path_of("%.*s", slash ? (int)(slash - path) : 0, path);
}

char *real_load(const char *path, size_t limit, size_t *length)
{
    int fd = open(path, READ_FLAGS);
    if (fd < 0)
        return NULL;
    struct buffer content = {0};
    char chunk[4096];
    ssize_t count = 0;
    while (content.length < limit && (count = read(fd, chunk, sizeof chunk)) > 0) {
        size_t room = limit - content.length;
        buffer_add(&content, chunk, (size_t)count < room ? (size_t)count : room);
    }
    int error = errno;
    if (count >= 0)
        buffer_add_text(&content, ""); /* so that an empty file has storage too */
    else
        buffer_free(&content);
    close(fd);
    *length = content.length;
    errno = error;
    return content.storage;
}

bool real_list(struct arena *arena, const char *folder, struct texts *names)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));)
        if (entry->d_name[0] != '.')
            *array_add(arena, names) = arena_text(arena, entry->d_name);
    int error = errno;
    closedir(stream);
    errno = error;
    return !error;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void file_names_sort(struct texts names)
{
    if (names.count)
        qsort(names.items, names.count, sizeof(char *), compare_names);
}
