#include "client/desktop/script.h"

#include "base/text.h"
#include "client/desktop/entries.h"
#include "protocol/os.h"

#include <stdio.h>
#include <unistd.h>

#define SCRIPT_NAME "whichgpu-pin.sh"

static const char *script_path(struct arena *arena)
{
    return arena_printf(arena, "%s/" LAUNCHER_FOLDER "/" SCRIPT_NAME, g_get_user_data_dir());
}

const char *script_write(struct arena *arena)
{
    g_autofree char *program = os_program_path();
    if (!program)
        return "cannot tell where whichgpu is installed";
    g_autofree char *word = g_shell_quote(program);
    const char *text = arena_printf(arena,
                                    "# Written by 'whichgpu pin', format 1. Pinned programs start "
                                    "here, also without whichgpu.\n"
                                    "[ -x %s ] && exec %s start \"$@\"\n"
                                    "shift 2\n"
                                    "exec \"$@\"\n",
                                    word, word);
    return text_save(arena, text, script_path(arena), 0644);
}

static bool is_used_in(struct arena *arena, const char *folder, int depth)
{
    struct texts files =
        folder ? entries_in(arena, folder, LAUNCHER_ENDING, depth) : (struct texts){0};
    array_each (file, files) {
        g_autoptr(GKeyFile) entry =
            entry_load(arena, arena_printf(arena, "%s/%s", folder, *file), NULL);
        if (text_contains(entry_text(arena, entry, ENTRY_GROUP, "Exec"), SCRIPT_NAME))
            return true;
    }
    return false;
}

/* People copy launchers to these places, and a copy must outlive the pin. */
void script_remove_if_unused(struct arena *arena)
{
    const char *config = g_get_user_config_dir();
    if (!is_used_in(arena, *entry_folders(arena, LAUNCHER_FOLDER).items, 1) &&
        !is_used_in(arena, g_get_user_special_dir(G_USER_DIRECTORY_DESKTOP), 0) &&
        !is_used_in(arena, arena_printf(arena, "%s/autostart", config), 0) &&
        !is_used_in(arena, arena_printf(arena, "%s/xfce4/panel", config), 1))
        unlink(script_path(arena));
}

/* As in a URI, but with "+", since "%" begins a field code. xdg-open cannot read quotes. */
static const char *script_word(struct arena *arena, const char *text)
{
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    return arena_text(arena, g_strdelimit(escaped, "%", '+'));
}

const char *script_word_read(struct arena *arena, const char *word)
{
    g_autofree char *text =
        g_uri_unescape_string(g_strdelimit(arena_text(arena, word), "+", '%'), "/");
    return arena_text(arena, text ? text : word);
}

/* As it stands in the file: quoted for Exec, and then escaped as a value. */
static const char *script_call(struct arena *arena, bool has_field_codes)
{
    const char *path = script_path(arena);
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = path; *at; at++) {
        if (strchr("\"`$\\", *at))
            g_string_append(word, *at == '\\' ? "\\\\\\" : "\\\\");
        else if (*at == '%' && has_field_codes)
            g_string_append_c(word, '%');
        g_string_append_c(word, *at);
    }
    const char *quote = strpbrk(path, " \t\"'\\><~|&;$*?#()`") ? "\"" : "";
    return arena_printf(arena, "/bin/sh %s%s%s ", quote, word->str, quote);
}

const char *script_wrap(struct arena *arena, const char *line, bool has_field_codes,
                        const char *pin, const char *command)
{
    return arena_printf(arena, "%s%s %s %s", script_call(arena, has_field_codes),
                        script_word(arena, pin), script_word(arena, command), line);
}

const char *script_unwrap(struct arena *arena, const char *line, bool has_field_codes)
{
    const char *call = script_call(arena, has_field_codes);
    const char *start = strstr(line, call);
    int length = 0;
    if (!start || sscanf(start + strlen(call), "%*s %*s %n", &length) != 0)
        return line;
    return arena_printf(arena, "%.*s%s", (int)(start - line), line, start + strlen(call) + length);
}
