/* What a pinned launcher runs, by way of the script. Whatever goes wrong, the program starts. */
#include "base/text.h"
#include "client/desktop/desktop.h"
#include "client/desktop/pins.h"
#include "client/desktop/script.h"
#include "client/platform/process.h"
#include "client/terminal/quote.h"
#include "protocol/paths.h"
#include "protocol/selector.h"

#include <errno.h>
#include <unistd.h>

static struct arena arena;

/* The words that go before a command. None if they could not work. */
static struct texts run_words(const struct pin *pin)
{
    struct texts words = {0};
    const char *client = arena_adopt(&arena, path_client());
    if (!pin || pin->fault || selector_fault(pin->gpu) || access(client, X_OK) < 0)
        return words;
    const char *all[] = {
        client, "run", "--fallback", "--only", arena_printf(&arena, "--gpu=%s", pin->gpu), "--"};
    for (size_t i = 0; i < COUNT(all); i++)
        *array_add(&arena, &words) = all[i];
    return words;
}

_Noreturn static void become(struct texts words, char **command)
{
    size_t command_start = words.count;
    for (char **word = command; *word; word++)
        *array_add(&arena, &words) = *word;
    array_add(&arena, &words);
    execvp(*words.items, (char *const *)words.items);
    if (command_start) /* whichgpu itself could not be run */
        execvp(words.items[command_start], command);
    fail(127, "cannot run '%s': %s", *command, g_strerror(errno));
}

/* The file or URI that the desktop put in place of a field code of `template`, or NULL. */
static const char *file_in(const char *argument, char **template)
{
    for (char **word = template; *word; word++) {
        const char *code = strchr(*word, '%');
        if (!code || !code[1] || !strchr("fFuU", code[1]) ||
            strncmp(argument, *word, (size_t)(code - *word)) != 0)
            continue;
        const char *file = argument + (code - *word);
        if (*file == '/' || g_uri_peek_scheme(file))
            return file;
    }
    return NULL;
}

/* The files that the desktop gave to `command`. False if it has other words that `template` lacks.
 */
static bool find_files(char **command, char **template, struct texts *files)
{
    bool is_explained = true;
    for (char **argument = command; *argument; argument++) {
        if (g_strv_contains((const char *const *)template, *argument))
            continue;
        const char *file = argument == command ? NULL : file_in(*argument, template);
        if (file)
            *array_add(&arena, files) = file;
        is_explained &= file != NULL;
    }
    return is_explained;
}

/* `code` is the letter of a field code. As in GLib, a file within a script is quoted. */
static const char *expand_code(char code, const char *word, const char *file, const struct app *app)
{
    if (!strchr("fFuU", code) || !file)
        return code == '%' ? "%" : code == 'c' ? app->name : code == 'k' ? app->path : "";
    g_autofree char *path =
        g_ascii_tolower(code) == 'f' ? g_filename_from_uri(file, NULL, NULL) : NULL;
    file = path ? path : file;
    return strchr(word, ' ') ? arena_adopt(&arena, shell_quote(file)) : arena_text(&arena, file);
}

static char *expand_word(const char *word, const char *file, const struct app *app)
{
    struct buffer text = {0};
    for (const char *at = word; *at; at++) {
        if (*at == '%' && at[1])
            buffer_add_text(&text, expand_code(*++at, word, file, app));
        else
            buffer_add(&text, at, 1);
    }
    return arena_adopt(&arena, buffer_finish(&text));
}

/* GIO expands field codes only as it forks, and the desktop expects the process that it started. */
static char **expand(char **template, struct texts files, const struct app *app)
{
    struct ARRAY_OF(char *) command = {0};
    for (char **word = template; *word; word++) {
        bool takes_all = text_equal(*word, "%F") || text_equal(*word, "%U");
        for (size_t i = 0; i == 0 || (takes_all && i < files.count); i++) {
            char *argument = expand_word(*word, i < files.count ? files.items[i] : NULL, app);
            if (*argument || !**word || !command.count)
                *array_add(&arena, &command) = argument;
        }
    }
    array_add(&arena, &command);
    return command.items;
}

int start_run(char **words)
{
    if (g_strv_length(words) < 3)
        return EXIT_USAGE;
    const char *name = script_word_read(&arena, words[1]);
    char **command = words + 2;
    bool is_locked = pins_lock(false);
    struct pins pins = pins_read(&arena);
    const struct pin *pin = array_find(pins, id, script_word_read(&arena, words[0]));
    struct texts run = run_words(pin);
    if (!pin || pin->fault)
        become(run, command);

    bool is_service = g_str_has_suffix(name, SERVICE_ENDING);
    const char *group = is_service                       ? SERVICE_GROUP
                        : text_equal(name, MAIN_COMMAND) ? ENTRY_GROUP
                                                         : name;
    struct override override = is_service ? override_of(&arena, SERVICE_FOLDER, name)
                                          : override_of(&arena, LAUNCHER_FOLDER, pin->launcher);
    g_autoptr(GKeyFile) stale = override_load_unwrapped(override);
    g_autoptr(GKeyFile) source = override_load_source(override, NULL);
    char **was = entry_command(&arena, stale, group);
    char **is = entry_command(&arena, source, group);
    if (is_locked) {
        array_each (each, pins)
            pin_renew(&arena, each);
        if (!is_service && !override_source(override)) /* uninstalled, so it leaves the menu */
            pin_remove(&arena, pin);
    }
    pins_unlock();
    if (!was || !is || g_strv_equal((const char *const *)was, (const char *const *)is))
        become(run, command);

    /* An update has changed the command, so the desktop gave us the old one. */
    if (is_service)
        become(run, is);
    struct texts files = {0};
    struct app app = app_read(&arena, pin->launcher);
    bool is_replaced = find_files(command, was, &files) || !program_is_installed(*command);
    become(run, is_replaced ? expand(is, files, &app) : command);
}
