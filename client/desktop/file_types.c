#include "client/desktop/file_types.h"

#include "base/text.h"
#include "client/desktop/override.h"

#include <unistd.h>

#define MIME_GROUP "MIME Cache"

static void set_listed(GKeyFile *cache, const char *type, const char *file, bool listed)
{
    g_auto(GStrv) old = g_key_file_get_string_list(cache, MIME_GROUP, type, NULL, NULL);
    if (listed == (old && g_strv_contains((const char *const *)old, file)))
        return;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (char **other = old; other && *other; other++)
        if (!text_equal(*other, file))
            g_ptr_array_add(files, *other);
    if (listed)
        g_ptr_array_add(files, (gpointer)file);
    if (files->len)
        g_key_file_set_string_list(cache, MIME_GROUP, type, (const char *const *)files->pdata,
                                   files->len);
    else
        g_key_file_remove_key(cache, MIME_GROUP, type, NULL);
}

const char *file_types_list(struct arena *arena, const char *id, GKeyFile *entry)
{
    const char *path = override_of(arena, LAUNCHER_FOLDER, "mimeinfo.cache").path;
    const char *file = arena_printf(arena, "%s" LAUNCHER_ENDING, id);
    g_autoptr(GKeyFile) cache = entry_load(arena, path, NULL);
    cache = cache ? cache : g_key_file_new();
    g_autofree char *before = g_key_file_to_data(cache, NULL, NULL);
    g_auto(GStrv) types =
        entry ? g_key_file_get_string_list(entry, ENTRY_GROUP, "MimeType", NULL, NULL) : NULL;
    g_auto(GStrv) known = g_key_file_get_keys(cache, MIME_GROUP, NULL, NULL);
    for (char **type = known; type && *type; type++)
        if (!types || !g_strv_contains((const char *const *)types, *type))
            set_listed(cache, *type, file, false);
    for (char **type = types; type && *type; type++)
        if (strchr(*type, '/') && !strpbrk(*type, "=[] \t\n"))
            set_listed(cache, *type, file, true);

    g_autofree char *after = g_key_file_to_data(cache, NULL, NULL);
    if (text_equal(before, after))
        return NULL;
    if (!strchr(after, '=') && unlink(path) == 0)
        return NULL;
    return text_save(arena, after, path, 0644);
}
