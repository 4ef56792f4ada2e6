#include "client/desktop/entries.h"

#include "base/files.h"
#include "base/text.h"
#include "protocol/limits.h"

#include <errno.h>
#include <sys/stat.h>

#define ENTRY_LIMIT MIB

static const char *load_into(struct arena *arena, GKeyFile *entry, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return g_strerror(errno);
    if (!S_ISREG(status.st_mode)) /* opening a pipe would never end */
        return "it is not a file";
    if ((size_t)status.st_size > ENTRY_LIMIT)
        return "it is larger than 1 MiB";
    g_autoptr(GError) error = NULL;
    g_key_file_load_from_file(entry, path, G_KEY_FILE_KEEP_COMMENTS | G_KEY_FILE_KEEP_TRANSLATIONS,
                              &error);
    return error ? arena_text(arena, error->message) : NULL;
}

GKeyFile *entry_load(struct arena *arena, const char *path, const char **fault)
{
    g_autoptr(GKeyFile) entry = g_key_file_new();
    const char *why = path ? load_into(arena, entry, path) : g_strerror(ENOENT);
    if (fault)
        *fault = why;
    return why ? NULL : g_steal_pointer(&entry);
}

const char *text_save(struct arena *arena, const char *text, const char *path, int mode)
{
    g_autofree char *old = NULL;
    if (g_file_get_contents(path, &old, NULL, NULL) && text_equal(old, text))
        return NULL; /* every write makes the desktop read all its launchers again */
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_make(folder, 0700))
        return arena_printf(arena, "cannot make %s: %s", folder, g_strerror(errno));
    g_autoptr(GError) error = NULL;
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, &error);
    return error ? arena_text(arena, error->message) : NULL;
}

const char *entry_save(struct arena *arena, GKeyFile *entry, const char *path, int mode)
{
    g_autofree char *text = g_key_file_to_data(entry, NULL, NULL);
    return text_save(arena, text, path, mode);
}

const char *entry_text(struct arena *arena, GKeyFile *entry, const char *group, const char *key)
{
    g_autofree char *text = entry ? g_key_file_get_string(entry, group, key, NULL) : NULL;
    return text ? text_trim(arena_text(arena, text)) : NULL;
}

char **entry_command(struct arena *arena, GKeyFile *entry, const char *group)
{
    const char *line = entry_text(arena, entry, group, "Exec");
    g_auto(GStrv) words = NULL;
    int count;
    if (!line || !g_shell_parse_argv(line, &count, &words, NULL))
        return NULL;
    char **command = arena_alloc(arena, ((size_t)count + 1) * sizeof *command);
    for (int i = 0; i < count; i++)
        command[i] = arena_text(arena, words[i]);
    return command;
}

bool entry_is(GKeyFile *entry, const char *key)
{
    return entry && g_key_file_get_boolean(entry, ENTRY_GROUP, key, NULL);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct texts entries_in(struct arena *arena, const char *folder, const char *ending, int depth)
{
    struct texts files = {0};
    struct ARRAY_OF(struct place {
        const char *prefix;
        int depth;
    }) places = {0};
    *array_add(arena, &places) = (struct place){"", depth};
    for (size_t i = 0; i < places.count; i++) {
        struct place place = places.items[i];
        g_autoptr(GDir) dir =
            g_dir_open(arena_printf(arena, "%s/%s", folder, place.prefix), 0, NULL);
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            const char *file = arena_printf(arena, "%s%s", place.prefix, name);
            const char *path = arena_printf(arena, "%s/%s", folder, file);
            if (g_str_has_suffix(name, ending))
                *array_add(arena, &files) = file;
            else if (place.depth && g_file_test(path, G_FILE_TEST_IS_DIR))
                *array_add(arena, &places) = (struct place){
                    arena_printf(arena, "%s/", file), /* a link may lead in a circle */
                    g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? 0 : place.depth - 1};
        }
    }
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_texts);
    return files;
}

struct texts entry_folders(struct arena *arena, const char *kind)
{
    struct texts folders = {0};
    *array_add(arena, &folders) = arena_printf(arena, "%s/%s", g_get_user_data_dir(), kind);
    for (const char *const *data = g_get_system_data_dirs(); *data; data++) {
        g_autofree char *folder =
            g_canonicalize_filename(kind, g_path_is_absolute(*data) ? *data : "/");
        if (g_path_is_absolute(*data) && !texts_contain(folders, folder))
            *array_add(arena, &folders) = arena_text(arena, folder);
    }
    return folders;
}
