/* The lists of commands and flags in the manuals, as mdoc. */
#include "client/arguments/arguments.h"
#include "daemon/flags.h"
#include "tools/generate.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Prints help text as paragraphs, with each sentence on a new line as mdoc requires. */
static void print_text(const char *text)
{
    char previous = '\n';
    for (const char *at = text; *at; at++) {
        char next = *at;
        if (previous == '.' && next == ' ' && at[1] != ' ')
            next = '\n';
        if (previous == '\n' && next == '\n')
            fputs(".Pp", stdout);
        if (previous == '\n' && (next == '.' || next == '\''))
            fputs("\\&", stdout);

        if (next == '\\')
            fputs("\\e", stdout);
        else if (next == '\'' || next == '`')
            fputs("\\(aq", stdout);
        else
            putchar(next);
        previous = next;
    }
}

/* Prints a summary, or a flag's help, as a sentence. */
static void print_sentence(const char *text)
{
    putchar(toupper((unsigned char)*text));
    print_text(text + 1);
    puts(".");
}

static void print_flags(const struct flag *flags)
{
    for (const struct flag *flag = flags; flag && flag->name; flag++) {
        fputs(".It ", stdout);
        if (flag_letter(flag))
            printf("Fl %c , ", flag_letter(flag));
        printf("Fl %s", flag->name + 1);
        if (flag->value)
            printf(" %s %s", strchr(flag->value, '|') ? "Cm" : "Ar", flag->value);
        putchar('\n');
        print_sentence(flag->help);
    }
}

static void print_command(const struct command *command)
{
    printf(".It Cm %s", command->name);
    if (command->operands)
        printf(" Ar %s", command->operands);
    putchar('\n');
    print_sentence(command->summary);
    if (command->details)
        print_text(command->details);
    if (!command->flags[0])
        return;
    puts(".Bl -tag -width Ds");
    for (size_t i = 0; i < FLAG_GROUP_LIMIT; i++)
        print_flags(command->flags[i]);
    puts(".El");
}

void manual_print_commands(void)
{
    for (const struct command_group *group = command_groups; group->title; group++) {
        printf(".Ss %s\n.Bl -tag -width Ds\n", group->title);
        for (size_t i = 0; group->commands[i]; i++)
            print_command(group->commands[i]);
        puts(".El");
    }
}

void manual_print_global_flags(void)
{
    print_flags(global_flags);
}

void manual_print_daemon_flags(void)
{
    print_flags(daemon_flags);
}
