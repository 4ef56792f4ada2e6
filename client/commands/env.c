#include "client/commands/choice.h"
#include "client/terminal/output.h"
#include "client/terminal/quote.h"

#include <stdio.h>

/* Each line ends in a semicolon, so an eval that lost the newlines still works. */
static void print_for_shell(struct arena *arena, struct variables changes)
{
    array_each (change, changes) {
        if (change->value)
            printf("export %s=%s;\n", change->name, arena_adopt(arena, shell_quote(change->value)));
        else
            printf("unset %s;\n", change->name);
    }
}

static void print_as_json(struct variables changes)
{
    cJSON *object = cJSON_CreateObject();
    array_each (change, changes)
        json_set_string(object, change->name, change->value);
    print_json_and_free(object);
}

static int env(const struct arguments *arguments)
{
    struct variables undone = only_undo(arguments->arena);
    struct choice choice = choice_make(arguments, TO_ADVISE);
    struct variables changes = choice_variables(arguments, &choice);
    array_each (change, undone)
        if (!array_find(changes, name, change->name))
            *array_add(arguments->arena, &changes) = *change;
    if (arguments->json)
        print_as_json(changes);
    else
        print_for_shell(arguments->arena, changes);
    choice_free(&choice);
    return EXIT_YES;
}

const struct command env_command = {
    .name = "env",
    .summary = "Print the variables that make a program use a GPU",
    .details = "For a POSIX shell: eval \"$(whichgpu env --gpu discrete)\"\n"
               "With --json, a variable to be unset is null.\n",
    .flags = {choice_flags, needs_flags, waiting_flags},
    .run = env,
};
