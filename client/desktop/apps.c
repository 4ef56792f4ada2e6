#include "client/desktop/apps.h"

#include "base/text.h"
#include "client/environment/drivers.h"
#include "client/platform/process.h"

#define FOLDER_DEPTH 8

static const char *find_fault(struct arena *arena, const struct app *app, GKeyFile *entry)
{
    const char *line = entry_text(arena, entry, ENTRY_GROUP, "Exec");
    if (!g_key_file_has_group(entry, ENTRY_GROUP))
        return "it has no [" ENTRY_GROUP "]";
    if (!text_equal(entry_text(arena, entry, ENTRY_GROUP, "Type"), "Application"))
        return "it lacks Type=Application";
    if (!line && entry_is(entry, "DBusActivatable")) {
        const char *service = arena_printf(arena, "%s" SERVICE_ENDING, app->id);
        return override_source(override_of(arena, SERVICE_FOLDER, service))
                   ? NULL
                   : "it has no Exec, and no D-Bus service of its name is installed";
    }
    if (!line || !*line)
        return "it has no command in Exec";
    if (!app->command)
        return "its Exec has a quote or a backslash that does not end";
    /* A relative path starts from the folder that its key Path names. */
    const char *program = *app->command;
    bool is_relative = strchr(program, '/') && *program != '/';
    if (!is_relative && !program_is_installed(program))
        return arena_printf(arena, "its program, %s, is not installed", program);
    return NULL;
}

struct app app_read(struct arena *arena, const char *file)
{
    struct override override = override_of(arena, LAUNCHER_FOLDER, file);
    char *id = arena_printf(arena, "%.*s", (int)(strlen(file) - strlen(LAUNCHER_ENDING)), file);
    struct app app = {g_strdelimit(id, "/", '-'), file, override_source(override), .name = id};
    g_autoptr(GKeyFile) entry = override_load_source(override, &app.fault);
    if (!entry)
        return app;
    const char *name = entry_text(arena, entry, ENTRY_GROUP, "Name");
    g_autofree char *local = g_key_file_get_locale_string(entry, ENTRY_GROUP, "Name", NULL, NULL);
    app.english_name = name;
    app.name = local && *local ? text_trim(arena_text(arena, local)) : id;
    app.window_class = entry_text(arena, entry, ENTRY_GROUP, "StartupWMClass");
    app.flatpak = entry_text(arena, entry, ENTRY_GROUP, "X-Flatpak");
    app.command = entry_command(arena, entry, ENTRY_GROUP);
    app.in_menu = !entry_is(entry, "NoDisplay");
    app.deleted = entry_is(entry, "Hidden");
    app.fault = find_fault(arena, &app, entry);
    return app;
}

struct apps apps_read(struct arena *arena)
{
    struct apps apps = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct texts folders = entry_folders(arena, LAUNCHER_FOLDER);
    array_each (folder, folders) {
        struct texts files = entries_in(arena, *folder, LAUNCHER_ENDING, FOLDER_DEPTH);
        array_each (file, files)
            if (g_hash_table_add(seen, g_strdelimit(arena_text(arena, *file), "/", '-')))
                *array_add(arena, &apps) = app_read(arena, *file);
    }
    array_remove_if(app, apps, app->deleted || !app->path);
    return apps;
}

const char *app_program(const struct app *app)
{
    const char *program = app->command ? *command_program(app->command) : NULL;
    for (char **word = app->command; word && *word; word++)
        if (app->flatpak && text_starts_with(*word, "--command="))
            program = *word + strlen("--command=");
    return program ? path_name(program) : "";
}
