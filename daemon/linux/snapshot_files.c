#include "daemon/linux/snapshot_files.h"

#include "daemon/capture/snapshot.h"
#include "daemon/linux/failures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINK_LIMIT 40 /* in one path, as in the kernel */

/* Empty if it is too long. */
static struct path path_of_node(const struct node *node)
{
    struct path path = {"/"};
    size_t length = 0;
    for (const struct node *part = node; part->parent; part = part->parent)
        length += strlen(part->name) + 1;
    if (length >= sizeof path.text)
        return (struct path){""};
    for (const struct node *part = node; part->parent; part = part->parent) {
        length -= strlen(part->name) + 1;
        path.text[length] = '/';
        memcpy(path.text + length + 1, part->name, strlen(part->name));
    }
    return path;
}

/* Outside /sys a target is made absolute, so that private folders can be told in it. */
static void copy_link(struct snapshot *snapshot, struct node *link, const char *path)
{
    struct path target = {""};
    if (readlink(path, target.text, sizeof target.text - 1) < 0) {
        link->lookup_error = errno;
        return;
    }
    if (*target.text != '/' && !text_starts_with(path, "/sys/"))
        target = path_of("%s/%s", path_parent(path).text, target.text);
    link->kind = NODE_LINK;
    link->text = arena_text(&snapshot->arena, target.text);
    link->length = strlen(link->text);
}

/* This opens nothing. NULL if there is no such entry. */
static struct node *copy_entry(struct snapshot *snapshot, struct node *folder, const char *name,
                               size_t length)
{
    struct path path =
        path_of("%s/%.*s", folder->parent ? path_of_node(folder).text : "", (int)length, name);
    struct stat status;
    int error = lstat(path.text, &status) == 0 ? 0 : errno;
    if (error_is_absence(error))
        return NULL;
    struct node *node = snapshot_add(snapshot, folder, name, length);
    if (error)
        node->lookup_error = error;
    else if (S_ISLNK(status.st_mode))
        copy_link(snapshot, node, path.text);
    else
        node->kind = S_ISDIR(status.st_mode) ? NODE_FOLDER : NODE_FILE;
    return node;
}

static struct node *find_entry(struct snapshot *snapshot, struct node *folder, const char *name,
                               size_t length)
{
    if (length <= strlen("..") && strspn(name, ".") >= length)
        return length == strlen("..") && folder->parent ? folder->parent : folder;
    struct node *node = snapshot_child(snapshot, folder, name, length);
    return node || !snapshot->taking ? node : copy_entry(snapshot, folder, name, length);
}

static struct node *fail_with(int error)
{
    errno = error;
    return NULL;
}

static bool is_folder(const struct node *node)
{
    return node->kind == NODE_FOLDER || !node->parent;
}

/* Every step stays in the tree: its root is its own parent, and is where / leads. */
static struct node *walk(struct snapshot *snapshot, struct node *node, const char *path,
                         bool follow_last, int *links)
{
    if (!*path || !snapshot_spend(snapshot, 0, strlen(path)))
        return fail_with(ENOENT);
    if (*path == '/')
        node = &snapshot->files;
    while (node && *(path += strspn(path, "/"))) {
        if (!is_folder(node))
            return fail_with(ENOTDIR);
        size_t length = strcspn(path, "/");
        node = find_entry(snapshot, node, path, length);
        path += length;
        if (!node || node->lookup_error)
            return fail_with(node ? node->lookup_error : ENOENT);
        if (node->kind == NODE_LINK && (*path || follow_last))
            node = ++*links > LINK_LIMIT ? fail_with(ELOOP)
                                         : walk(snapshot, node->parent, node->text, true, links);
    }
    return node;
}

static const char *ask_working_folder(struct arena *arena, const char *subject)
{
    (void)subject;
    struct path folder;
    return arena_text(arena, realpath(".", folder.text) ? folder.text : "");
}

static struct node *find(const char *path, bool follow_last)
{
    struct snapshot *snapshot = snapshot_in_use();
    struct node *start = &snapshot->files;
    int links = 0;
    if (*path && *path != '/') {
        const char *folder =
            snapshot_ask(&snapshot->arena, "working folder", "", ask_working_folder);
        start = walk(snapshot, start, folder ? folder : "/", true, &links);
    }
    snapshot_spend(snapshot, 1, 0);
    return start ? walk(snapshot, start, path, follow_last, &links) : NULL;
}

char *snapshot_realpath(const char *path, char resolved[PATH_MAX])
{
    const struct node *node = find(path, true);
    if (!node)
        return NULL;
    memcpy(resolved, path_of_node(node).text, PATH_MAX);
    snapshot_spend(snapshot_in_use(), 0, strlen(resolved));
    return resolved;
}

ssize_t snapshot_readlink(const char *path, char *target, size_t size)
{
    const struct node *node = find(path, false);
    if (node && node->kind != NODE_LINK)
        node = fail_with(EINVAL);
    if (!node)
        return -1;
    size_t length = node->length < size ? node->length : size;
    memcpy(target, node->text, length);
    return (ssize_t)length;
}

int snapshot_access(const char *path, int mode)
{
    struct node *node = find(path, true);
    if (node && mode != F_OK && snapshot_in_use()->taking)
        node->access_error = access(path, mode) == 0 ? 0 : errno;
    if (node && mode != F_OK && node->access_error)
        node = fail_with(node->access_error);
    return node ? 0 : -1;
}

int snapshot_stat(const char *path, struct stat *status)
{
    const struct node *node = find(path, true);
    *status = (struct stat){.st_mode = node && is_folder(node) ? S_IFDIR : S_IFREG};
    return node ? 0 : -1;
}

/* A file that went away since it was found has no error, as if it had never been there. */
static int error_of_read(bool succeeded)
{
    return succeeded || error_is_absence(errno) ? 0 : errno;
}

static void copy_text(struct snapshot *snapshot, struct node *file, const char *path, size_t limit)
{
    char *text = real_load(path, limit, &file->length);
    file->read_error = error_of_read(text != NULL);
    file->read_limit = text ? limit : 0;
    file->text = NULL;
    if (text)
        file->text = memcpy(arena_alloc(&snapshot->arena, file->length + 1), text, file->length);
    free(text);
}

/* A file is read once, so that every part of the scan sees the text that is kept. */
const char *snapshot_load(const char *path, size_t limit, size_t *length)
{
    struct node *file = find(path, true);
    if (file && is_folder(file))
        file = fail_with(EISDIR);
    if (file && snapshot_in_use()->taking && file->read_limit < limit)
        copy_text(snapshot_in_use(), file, path, limit);
    if (file && (file->read_error || !file->text))
        file = fail_with(file->read_error ? file->read_error : ENOENT);
    *length = !file ? 0 : file->length < limit ? file->length : limit;
    snapshot_spend(snapshot_in_use(), 0, *length);
    return file ? file->text : NULL;
}

static void copy_entries(struct snapshot *snapshot, struct arena *arena, struct node *folder,
                         const char *path)
{
    struct texts names = {0};
    folder->read_error = error_of_read(real_list(arena, path, &names));
    folder->read_limit = !folder->read_error;
    if (folder->read_error)
        return;
    file_names_sort(names);
    array_each (name, names)
        find_entry(snapshot, folder, *name, strlen(*name));
}

bool snapshot_list(struct arena *arena, const char *folder, struct texts *names)
{
    struct snapshot *snapshot = snapshot_in_use();
    struct node *node = find(folder, true);
    if (node && !is_folder(node))
        node = fail_with(ENOTDIR);
    if (node && snapshot->taking && !node->read_limit)
        copy_entries(snapshot, arena, node, folder);
    if (node && node->read_error)
        node = fail_with(node->read_error);
    for (const struct node *entry = node ? node->first_child : NULL; entry;
         entry = entry->sibling) {
        if (!snapshot_spend(snapshot, 1, strlen(entry->name)))
            return fail_with(ENOENT);
        if (*entry->name != '.')
            *array_add(arena, names) = arena_text(arena, entry->name);
    }
    return node;
}
