#include "client/arguments/arguments.h"
#include "client/connection/launch.h"
#include "client/terminal/output.h"

#include <stdio.h>

static void print_heading(const char *title)
{
    putchar('\n');
    print_line(BOLD, "%s:", title);
}

static void print_help(void)
{
    puts("Usage: whichgpu [COMMAND] [FLAGS]\n\n"
         "Shows which GPU is active, when that changes, and why a GPU is awake.");
    for (const struct command_group *group = command_groups; group->title; group++) {
        print_heading(group->title);
        for (size_t i = 0; group->commands[i]; i++)
            printf("  %-9s %s\n", group->commands[i]->name, group->commands[i]->summary);
    }
    print_heading("Flags of every command");
    for (const struct flag *flag = global_flags; flag->name; flag++)
        flag_print_help(flag);
    puts("\nGPU is an id (01:00.0), a CUDA UUID, cuda:N, 'active', a kind (discrete),\n"
         "a vendor, or part of a name.\n"
         "Exit status: 0 yes, 1 no, 2 bad usage, 3 the daemon is unreachable or failed.\n"
         "'whichgpu COMMAND --help' describes one command.");
}

static void print_command_help(const struct command *command)
{
    printf("Usage: whichgpu %s [FLAGS]", command->name);
    if (command->operands)
        printf(" %s", command->operands);
    printf("\n\n%s\n", command->summary);
    if (command->details)
        printf("\n%s", command->details);
    print_heading("Flags");
    for (size_t i = 0; command_flag_at(command, i); i++)
        flag_print_help(command_flag_at(command, i));
}

int main(int argc, char **argv)
{
    memory_init();
    struct arguments arguments = arguments_parse(argc, argv);
    arguments.arena = &(struct arena){0};
    int status = EXIT_YES;

    if (flag_given(&arguments, "--version"))
        puts("whichgpu " PACKAGE_VERSION);
    else if (!flag_given(&arguments, "--help"))
        status = arguments.command->run(&arguments);
    else if (arguments.command_given)
        print_command_help(arguments.command);
    else
        print_help();

    output_flush();
    launch_end_temporary();
    arena_free(arguments.arena);
    arguments_free(&arguments);
    return status;
}
