#include "client/desktop/override.h"

#include "base/files.h"
#include "base/text.h"
#include "client/desktop/script.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT_ENDING ".unpinned"
#define KEY_PREFIX "X-Whichgpu-"
#define PIN_KEY KEY_PREFIX "Pin"
#define SOURCE_KEY KEY_PREFIX "Source"
#define CHECKSUM_KEY KEY_PREFIX "Checksum"

/*
 * These make a desktop pass over Exec or choose the GPU itself. TryExec would hide the override,
 * and so the program, once an update has moved it. Each gets KEY_PREFIX.
 */
static const char *const keys_set_aside[] = {
    "DBusActivatable",        "SystemdService", "PrefersNonDefaultGPU",
    "X-KDE-RunOnDiscreteGpu", "TryExec",
};

static bool is_service(struct override override)
{
    return text_equal(override.kind, SERVICE_FOLDER);
}

static const char *main_group(struct override override)
{
    return is_service(override) ? SERVICE_GROUP : ENTRY_GROUP;
}

static void move_key(GKeyFile *entry, const char *group, const char *from, const char *to)
{
    g_autofree char *value = g_key_file_get_value(entry, group, from, NULL);
    if (value) {
        g_key_file_remove_key(entry, group, from, NULL);
        g_key_file_set_value(entry, group, to, value);
    }
}

static const char *aside(struct arena *arena, const char *key)
{
    return arena_printf(arena, KEY_PREFIX "%s", key);
}

/* D-Bus must stay the way to start a program or an action that has no command. */
static bool lacks_a_command(GKeyFile *entry)
{
    g_auto(GStrv) groups = g_key_file_get_groups(entry, NULL);
    for (char **group = groups; *group; group++)
        if ((text_equal(*group, ENTRY_GROUP) || text_starts_with(*group, ACTION_GROUP_PREFIX)) &&
            !g_key_file_has_key(entry, *group, "Exec", NULL))
            return true;
    return false;
}

static void wrap(struct override override, GKeyFile *entry, const char *pin)
{
    struct arena *arena = override.arena;
    g_auto(GStrv) groups = g_key_file_get_groups(entry, NULL);
    for (char **group = groups; *group; group++) {
        g_autofree char *own = g_key_file_get_value(entry, *group, "Exec", NULL);
        const char *name = is_service(override)              ? override.file
                           : text_equal(*group, ENTRY_GROUP) ? MAIN_COMMAND
                                                             : *group;
        if (own && *own)
            g_key_file_set_value(entry, *group, "Exec",
                                 script_wrap(arena, own, !is_service(override), pin, name));
    }
    for (size_t i = 0; i < COUNT(keys_set_aside); i++)
        if (!text_equal(keys_set_aside[i], "DBusActivatable") || !lacks_a_command(entry))
            move_key(entry, main_group(override), keys_set_aside[i],
                     aside(arena, keys_set_aside[i]));
    g_key_file_set_string(entry, main_group(override), PIN_KEY, pin);
}

static void unwrap(struct override override, GKeyFile *entry)
{
    struct arena *arena = override.arena;
    g_auto(GStrv) groups = g_key_file_get_groups(entry, NULL);
    for (char **group = groups; *group; group++) {
        g_autofree char *line = g_key_file_get_value(entry, *group, "Exec", NULL);
        if (line)
            g_key_file_set_value(entry, *group, "Exec",
                                 script_unwrap(arena, line, !is_service(override)));
    }
    for (size_t i = 0; i < COUNT(keys_set_aside); i++)
        move_key(entry, main_group(override), aside(arena, keys_set_aside[i]), keys_set_aside[i]);
    g_key_file_remove_key(entry, main_group(override), PIN_KEY, NULL);
    g_key_file_remove_key(entry, main_group(override), SOURCE_KEY, NULL);
    g_key_file_remove_key(entry, main_group(override), CHECKSUM_KEY, NULL);
}

/* Of its name and what a reader would find in it, by which an edit or a copy is recognised. */
static const char *checksum(struct override override, GKeyFile *entry)
{
    g_autofree char *text = g_key_file_to_data(entry, NULL, NULL);
    g_autoptr(GKeyFile) read = g_key_file_new();
    g_key_file_load_from_data(read, text, (gsize)-1, G_KEY_FILE_KEEP_TRANSLATIONS, NULL);
    g_key_file_remove_key(read, main_group(override), CHECKSUM_KEY, NULL);
    g_autoptr(GString) all = g_string_new(override.file);
    g_auto(GStrv) groups = g_key_file_get_groups(read, NULL);
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(read, *group, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(read, *group, *key, NULL);
            g_string_append_printf(all, "\n%s\n%s\n%s", *group, *key, value);
        }
    }
    return arena_printf(override.arena, "%016" G_GINT64_MODIFIER "x", text_hash(all->str));
}

struct override override_of(struct arena *arena, const char *kind, const char *file)
{
    return (struct override){arena, kind, file,
                             arena_printf(arena, "%s/%s/%s", g_get_user_data_dir(), kind, file)};
}

static const char *kept_path(struct override override)
{
    return arena_printf(override.arena, "%s" KEPT_ENDING, override.path);
}

static bool exists(const char *path)
{
    struct stat status;
    return path && lstat(path, &status) == 0;
}

static const char *own_text(struct override override, const char *key)
{
    g_autoptr(GKeyFile) entry = entry_load(override.arena, override.path, NULL);
    return entry_text(override.arena, entry, main_group(override), key);
}

const char *override_owner(struct override override)
{
    return own_text(override, PIN_KEY);
}

/* Whether a file is there that is not exactly what we wrote. */
static bool is_foreign(struct override override)
{
    g_autoptr(GKeyFile) entry = entry_load(override.arena, override.path, NULL);
    const char *noted = entry_text(override.arena, entry, main_group(override), CHECKSUM_KEY);
    return noted ? !text_equal(noted, checksum(override, entry)) : exists(override.path);
}

bool override_hides_own_file(struct override override)
{
    return exists(kept_path(override)) || is_foreign(override);
}

const char *override_source(struct override override)
{
    if (is_foreign(override))
        return override.path;
    if (exists(kept_path(override)))
        return kept_path(override);
    struct texts folders = entry_folders(override.arena, override.kind);
    for (size_t i = 1; i < folders.count; i++) {
        const char *path = arena_printf(override.arena, "%s/%s", folders.items[i], override.file);
        if (exists(path))
            return path;
    }
    /* Over ssh, $XDG_DATA_DIRS may lack the folders of Flatpak and snapd. */
    const char *last = own_text(override, SOURCE_KEY);
    return exists(last) ? last : NULL;
}

static GKeyFile *load_unwrapped(struct override override, const char *path, const char **fault)
{
    GKeyFile *entry = entry_load(override.arena, path, fault);
    if (entry)
        unwrap(override, entry);
    return entry;
}

GKeyFile *override_load_source(struct override override, const char **fault)
{
    return load_unwrapped(override, override_source(override), fault);
}

GKeyFile *override_load_unwrapped(struct override override)
{
    return load_unwrapped(override, override.path, NULL);
}

static int mode_like(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (int)(status.st_mode & 0755) | 0600 : 0644;
}

static const char *move(struct arena *arena, const char *from, const char *to)
{
    return rename(from, to) == 0
               ? NULL
               : arena_printf(arena, "cannot rename %s: %s", from, g_strerror(errno));
}

/* A menu editor changes the override in place. Without our part, that is the user's own file. */
static const char *unwrap_if_edited(struct override override)
{
    if (!override_owner(override) || !is_foreign(override))
        return NULL;
    g_autoptr(GKeyFile) entry = override_load_unwrapped(override);
    return entry ? entry_save(override.arena, entry, override.path, mode_like(override.path))
                 : NULL;
}

const char *override_write(struct override override, const char *pin)
{
    struct arena *arena = override.arena;
    const char *fault = NULL;
    g_autoptr(GKeyFile) entry = override_load_source(override, &fault);
    if (!entry)
        return fault;
    const char *source = override_source(override);
    bool is_own = text_equal(source, override.path);
    if (is_own) {
        source = kept_path(override);
        fault = unwrap_if_edited(override);
        if (fault || (fault = move(arena, override.path, source)))
            return fault;
    }
    wrap(override, entry, pin);
    g_key_file_set_string(entry, main_group(override), SOURCE_KEY, source);
    g_key_file_set_string(entry, main_group(override), CHECKSUM_KEY, checksum(override, entry));
    fault = entry_save(arena, entry, override.path, mode_like(source));
    if (fault && is_own)
        move(arena, source, override.path);
    return fault;
}

const char *override_remove(struct override override)
{
    struct arena *arena = override.arena;
    const char *needless = override.path;
    if (is_foreign(override)) {
        const char *fault = unwrap_if_edited(override);
        if (fault)
            return fault;
        needless = kept_path(override); /* the newer file has replaced it */
    } else if (exists(kept_path(override))) {
        return move(arena, kept_path(override), override.path);
    }
    return unlink(needless) == 0 || file_is_absent(errno)
               ? NULL
               : arena_printf(arena, "cannot delete %s: %s", needless, g_strerror(errno));
}
