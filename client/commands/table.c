#include "client/arguments/arguments.h"

#include "base/text.h"
#include "client/arguments/suggest.h"

const struct command_group command_groups[] = {
    {"Look at GPUs",
     {&list_command, &why_command, &top_command, &active_command, &awake_command, &show_command,
      &who_command, &doctor_command}},
    {"Follow changes",
     {&watch_command, &tray_command, &wait_command, &history_command, &metrics_command}},
    {"Choose and use a GPU",
     {&pick_command, &run_command, &pin_command, &env_command, &bench_command, &split_command,
      &cordon_command}},
    {"Manage the daemon",
     {&status_command, &refresh_command, &stop_command, &report_command, &record_command,
      &replay_command}},
    {0},
};

const struct flag global_flags[] = {
    {"--json", NULL, "print JSON"},
    {"--socket", "PATH", "where the daemon listens (or $WHICHGPU_SOCKET)"},
    {"--no-start", NULL, "do not start the daemon if none answers"},
    {"--help", NULL, "print the help"},
    {"--version", NULL, "print the version"},
    {0},
};

const struct command *command_at(size_t index)
{
    for (const struct command_group *group = command_groups; group->title; group++)
        for (size_t i = 0; group->commands[i]; i++)
            if (index-- == 0)
                return group->commands[i];
    return NULL;
}

const struct command *command_named(const char *name)
{
    for (size_t i = 0; command_at(i); i++)
        if (text_equal(command_at(i)->name, name))
            return command_at(i);

    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; command_at(i); i++)
        suggestion_consider(&suggestion, command_at(i)->name);
    suggestion_fail(&suggestion, "command", "see 'whichgpu --help'");
}
