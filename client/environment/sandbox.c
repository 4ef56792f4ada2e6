#include "client/environment/sandbox.h"

#include "client/environment/drivers.h"
#include "client/platform/process.h"

#include <string.h>

#define SNAP_PROGRAMS "/snap/bin/"
#define SNAP_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"

char *const *command_program(char *const *command)
{
    if (!text_equal(path_name(*command), "env"))
        return command;
    for (command++; *command && (**command == '-' || strchr(*command, '=')); command++)
        if (command[1] && (text_equal(*command, "-u") || text_equal(*command, "--unset")))
            command++;
    return command;
}

/* A snap's programs are called NAME or NAME.APP. */
static struct sandbox snap_called(struct arena *arena, const char *program)
{
    int length = program ? (int)strspn(program, SNAP_NAME_CHARACTERS) : 0;
    return (struct sandbox){SANDBOX_SNAP,
                            length ? arena_printf(arena, "%.*s", length, program) : NULL};
}

static struct sandbox named_in(struct arena *arena, const char *text)
{
    const char *folder = strstr(text, SNAP_PROGRAMS);
    if (folder && strspn(folder + strlen(SNAP_PROGRAMS), SNAP_NAME_CHARACTERS))
        return snap_called(arena, folder + strlen(SNAP_PROGRAMS));
    return (struct sandbox){.kind = strstr(text, "flatpak run") ? SANDBOX_FLATPAK : SANDBOX_NONE};
}

struct sandbox sandbox_of(struct arena *arena, char *const *command)
{
    struct sandbox sandbox = {0};
    char *const *program = command ? command_program(command) : NULL;
    if (!program || !*program)
        return sandbox;
    if (text_equal(path_name(*program), "flatpak"))
        return (struct sandbox){.kind = SANDBOX_FLATPAK};
    if (text_equal(path_name(*program), "snap") && text_equal(program[1], "run"))
        return snap_called(arena, text_starts_with(program[2], "-") ? NULL : program[2]);

    const char *path = arena_adopt(arena, program_find(*program));
    if (path)
        sandbox = named_in(arena, path);
    for (char *const *word = program; *word && !sandbox.kind; word++)
        sandbox = named_in(arena, *word);
    /* Ubuntu's /usr/bin/firefox is such a script, and so is each program that Flatpak exports. */
    const char *script = path && !sandbox.kind ? small_file_read(arena, path) : "";
    return text_starts_with(script, "#!") ? named_in(arena, script) : sandbox;
}
