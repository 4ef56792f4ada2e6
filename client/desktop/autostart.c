/* The tray's XDG autostart entry. */
#include "client/desktop/desktop.h"

#include "base/files.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

static char *exec_line(const char *client)
{
    GString *line = g_string_new("\"");
    for (const char *at = client; *at; at++) {
        if (strchr("\"`$\\%", *at))
            g_string_append_c(line, *at == '%' ? '%' : '\\');
        g_string_append_c(line, *at);
    }
    return g_string_free(g_string_append(line, "\" tray"), false);
}

/* With TryExec, it does nothing once whichgpu is uninstalled. */
static char *entry_for(const char *client)
{
    g_autoptr(GKeyFile) entry = g_key_file_new();
    g_autofree char *exec = exec_line(client);
    const char *const keys[][2] = {{"Type", "Application"},
                                   {"Name", "whichgpu"},
                                   {"Icon", "whichgpu"},
                                   {"TryExec", client},
                                   {"Exec", exec}};
    for (size_t i = 0; i < COUNT(keys); i++)
        g_key_file_set_string(entry, G_KEY_FILE_DESKTOP_GROUP, keys[i][0], keys[i][1]);
    return g_key_file_to_data(entry, NULL, NULL);
}

int autostart_run(char **words)
{
    g_autofree char *folder = g_build_filename(g_get_user_config_dir(), "autostart", NULL);
    g_autofree char *path = g_build_filename(folder, "whichgpu-tray.desktop", NULL);
    if (!words[0]) {
        if (unlink(path) < 0 && !file_is_absent(errno))
            fail(EXIT_NO, "cannot remove %s: %s", path, strerror(errno));
        complain("the icon will not start at login");
        return EXIT_YES;
    }
    g_autofree char *entry = entry_for(words[0]);
    if (!folder_make(folder, 0700) || !file_replace(path, entry))
        fail(EXIT_NO, "cannot write %s: %s", path, strerror(errno));
    complain("the icon will start at each login, from %s", path);
    complain_more("To show it now, run 'whichgpu tray'.");
    return EXIT_YES;
}
