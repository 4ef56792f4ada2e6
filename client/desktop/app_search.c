/* Which launcher a name means. */
#include "client/desktop/apps.h"

#include "base/text.h"
#include "client/environment/drivers.h"
#include "client/platform/process.h"
#include "client/terminal/fail.h"

#include <stdlib.h>

#define PROCESS_NAME_LENGTH 15 /* Linux cuts off the rest */
#define SHORTEST_STEM 4
#define CANDIDATES_SHOWN 20

/* Whether its command has more than the program and field codes. */
static bool has_options(const struct app *app)
{
    char *const *word = app->command ? command_program(app->command) : NULL;
    while (word && *word && *++word)
        if (**word != '%')
            return true;
    return false;
}

/* The name of such a program says nothing about which launcher is meant. */
static bool is_interpreted(const struct app *app)
{
    static const char *const patterns[] = {"sh",    "bash",    "python*",   "perl",
                                           "java",  "node",    "electron*", "mono",
                                           "wine*", "flatpak", "snap"};
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (g_pattern_match_simple(patterns[i], app_program(app)))
            return true;
    return false;
}

/* A running process that has the name that was given. */
struct process_of_name {
    const char *program, *flatpak;
};
struct processes_of_name ARRAY_OF(struct process_of_name);

static struct processes_of_name find_processes(struct arena *arena, const char *name)
{
    struct processes_of_name found = {0};
    const char *line = arena_printf(arena, "%.*s\n", PROCESS_NAME_LENGTH, name);
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    for (const char *pid; all && (pid = g_dir_read_name(all));) {
        if (!g_ascii_isdigit(*pid) ||
            g_ascii_strcasecmp(small_file_read(arena, arena_printf(arena, "/proc/%s/comm", pid)),
                               line))
            continue;
        g_autofree char *program = g_file_read_link(arena_printf(arena, "/proc/%s/exe", pid), NULL);
        g_autoptr(GKeyFile) flatpak =
            entry_load(arena, arena_printf(arena, "/proc/%s/root/.flatpak-info", pid), NULL);
        *array_add(arena, &found) =
            (struct process_of_name){arena_text(arena, program ? program : ""),
                                     entry_text(arena, flatpak, "Application", "name")};
    }
    return found;
}

/* What it inherited proves nothing: a terminal passes its launcher's marks on to every program. */
static bool is_process_of(struct arena *arena, const struct process_of_name *process,
                          const struct app *app)
{
    if (process->flatpak || app->flatpak || !app->command)
        return process->flatpak && text_equal(process->flatpak, app->flatpak);
    const char *snap = sandbox_of(arena, app->command).snap;
    if (snap)
        return strstr(process->program, arena_printf(arena, "/snap/%s/", snap));
    const char *program = *command_program(app->command);
    const char *path = program ? arena_adopt(arena, program_find(program)) : NULL;
    const char *real = path ? arena_adopt(arena, realpath(path, NULL)) : NULL;
    if (!real || is_interpreted(app))
        return false;
    /* A program with a folder of its own has its helpers there. */
    g_autofree char *folder = g_path_get_dirname(real);
    static const char *const shared[] = {"bin", "sbin", "games", "libexec", "lib", "lib64", "opt"};
    bool is_its_own = text_index(path_name(folder), shared, COUNT(shared)) < 0 &&
                      !text_starts_with(folder, g_get_home_dir());
    return is_its_own ? text_starts_with(process->program, arena_printf(arena, "%s/", folder))
                      : text_equal(process->program, real);
}

/* In order, from the best. */
enum fit { BY_EXACT_ID, BY_ID, BY_NAME, BY_PROGRAM, BY_PROCESS, BY_PART, BY_STEM, NO_FIT };

struct search {
    struct arena *arena;
    const char *typed, *folded;
    struct processes_of_name processes;
};

static const char *fold(struct arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
    g_autofree char *folded = g_utf8_casefold(plain, -1);
    return arena_text(arena, folded);
}

static bool is_program(const struct search *search, const char *program)
{
    return strlen(search->typed) == PROCESS_NAME_LENGTH
               ? text_starts_with(fold(search->arena, program), search->folded)
               : text_equal(fold(search->arena, program), search->folded);
}

static enum fit find_fit(const struct search *search, const struct app *app)
{
    struct arena *arena = search->arena;
    const char *wanted = search->folded;
    const char *id = fold(arena, app->id);
    const char *name = fold(arena, app->name);
    const char *english_name = fold(arena, app->english_name);
    const char *program = app_program(app);
    if (text_equal(id, wanted))
        return text_equal(app->id, search->typed) ? BY_EXACT_ID : BY_ID;
    if (text_equal(name, wanted) || text_equal(english_name, wanted) ||
        g_str_has_suffix(id, arena_printf(arena, ".%s", wanted)))
        return BY_NAME;
    if ((is_program(search, program) && !is_interpreted(app)) ||
        is_program(search, app->window_class))
        return BY_PROGRAM;
    array_each (process, search->processes)
        if (is_process_of(arena, process, app))
            return BY_PROCESS;
    if (strstr(id, wanted) || strstr(name, wanted) || strstr(english_name, wanted))
        return BY_PART;
    /* As steamwebhelper is a process of steam. */
    bool is_stem =
        strlen(program) >= SHORTEST_STEM && text_starts_with(wanted, fold(arena, program));
    return search->processes.count && is_stem && !has_options(app) ? BY_STEM : NO_FIT;
}

/* Lower is better. A browser's web apps have its program too, but with options. */
static int rank(const struct search *search, const struct app *app)
{
    enum fit fit = find_fit(search, app);
    bool is_variant = (fit == BY_PROGRAM || fit == BY_PROCESS) && has_options(app);
    return fit == NO_FIT ? INT_MAX : (int)fit * 4 + (!app->in_menu && !app->fault) * 2 + is_variant;
}

struct app app_named(struct arena *arena, struct apps apps, const char *name, const char *none)
{
    char *typed = text_trim(arena_text(arena, name));
    bool is_id = false;
    array_each (app, apps) /* as that of org.telegram.desktop.desktop is */
        is_id |= g_ascii_strcasecmp(app->id, typed) == 0;
    size_t stem = strlen(typed) - strlen(LAUNCHER_ENDING);
    if (!is_id && strlen(typed) > strlen(LAUNCHER_ENDING) &&
        !g_ascii_strcasecmp(typed + stem, LAUNCHER_ENDING)) {
        typed[stem] = '\0';
        typed += path_name(typed) - typed;
    }
    struct search search = {arena, typed, fold(arena, typed), find_processes(arena, typed)};
    struct apps best = {0};
    int best_rank = INT_MAX - 1;
    array_each (app, apps) {
        int own = *typed ? rank(&search, app) : INT_MAX;
        if (own < best_rank) {
            best_rank = own;
            best.count = 0;
        }
        if (own == best_rank)
            *array_add(arena, &best) = *app;
    }
    if (!best.count)
        fail(EXIT_NO, "%s", none);
    if (best.count == 1)
        return *best.items;
    complain("several launchers match '%s'; give the id of one:", name);
    for (size_t i = 0; i < best.count && i < CANDIDATES_SHOWN; i++)
        complain_more("%s  %s", best.items[i].id, best.items[i].name);
    if (best.count > CANDIDATES_SHOWN)
        complain_more("and %zu more", best.count - CANDIDATES_SHOWN);
    quit(EXIT_USAGE);
}
