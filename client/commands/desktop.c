#include "client/commands/desktop.h"

#include "base/text.h"
#include "protocol/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void desktop_exec(const struct arguments *arguments, const char *const *words)
{
    struct arena *arena = arguments->arena;
    const char *program = arena_adopt(arena, path_helper("desktop"));
    struct texts argv = {0};
    *array_add(arena, &argv) = program;
    do
        *array_add(arena, &argv) = *words;
    while (*words++);

    if (flag_given(arguments, "--socket"))
        setenv("WHICHGPU_SOCKET", flag_text(arguments, "--socket"), true);
    execv(program, (char *const *)argv.items);
    if (errno != ENOENT)
        fail(EXIT_NO, "cannot run %s: %s", program, strerror(errno));
    complain("'%s' needs Linux and GIO, and this whichgpu was built without",
             arguments->command->name);
    complain_more("On Linux, install GIO's headers (Debian: libglib2.0-dev) and build it again.");
    quit(EXIT_NO);
}
