/*
 * The tables of commands and flags in the completion scripts. They only name each value, such as
 * GPU or FILE; a function in each script's template knows what to offer for that name.
 */
#include "client/arguments/arguments.h"
#include "protocol/event.h"
#include "tools/generate.h"

#include <stdio.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Prints `text` for use in single quotes, with a backslash before each character in `special`. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    }
}

/* Prints the name of the first operand: GPU for "[GPU]", and a|b for "[a|b]". */
static void print_operand(const struct command *command)
{
    const char *name = command->operands + strspn(command->operands, "[- ");
    if (command->takes_program)
        name = "PROGRAM";
    printf("%.*s", (int)strcspn(name, "]. "), name);
}

/* Calls `print` with the flags of one command, or with the global flags if it is NULL. */
static void each_flag(const struct command *command,
                      void (*print)(const char *command, const struct flag *flag))
{
    for (size_t i = 0; i < (command ? FLAG_GROUP_LIMIT : 1); i++)
        for (const struct flag *flag = command ? command->flags[i] : global_flags;
             flag && flag->name; flag++)
            print(command ? command->name : "any", flag);
}

static void print_bash_flag(const char *command, const struct flag *flag)
{
    const char *space = flag->value ? " " : "";
    const char *value = flag->value ? flag->value : "";
    printf("%s %s%s%s\n", command, flag->name, space, value);
    if (flag_letter(flag))
        printf("%s -%c%s%s\n", command, flag_letter(flag), space, value);
}

void completion_print_bash_table(void)
{
    each_flag(NULL, print_bash_flag);
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf("%s operand%s", command->name, command->operands ? " " : "");
        if (command->operands)
            print_operand(command);
        putchar('\n');
        each_flag(command, print_bash_flag);
    }
}

void completion_print_zsh_commands(void)
{
    for (size_t i = 0; command_at(i); i++) {
        printf("        '%s:", command_at(i)->name);
        print_escaped(command_at(i)->summary, "\\");
        puts("'");
    }
}

static void print_zsh_flag(const char *command, const struct flag *flag)
{
    (void)command;
    const char *equals = flag->value ? "=" : "";
    if (flag_letter(flag))
        printf("\n            {-%c,%s%s}'[", flag_letter(flag), flag->name, equals);
    else
        printf("\n            '%s%s[", flag->name, equals);
    print_escaped(flag->help, "\\[]:");
    if (flag->value)
        printf("]:%s: _whichgpu_value \"%s\"'", flag->value, flag->value);
    else
        fputs("]'", stdout);
}

void completion_print_zsh_arguments(void)
{
    fputs("    any) reply=(", stdout);
    each_flag(NULL, print_zsh_flag);
    puts(") ;;");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf("    %s) reply=(", command->name);
        if (command->takes_program) {
            fputs("$program", stdout);
        } else if (command->operands) {
            printf("': : _whichgpu_value \"");
            print_operand(command);
            fputs("\"'", stdout);
            if (strstr(command->operands, " GPU"))
                fputs(" ': : _whichgpu_value GPU'", stdout);
        }
        each_flag(command, print_zsh_flag);
        puts(") ;;");
    }
}

static void print_fish_flag(const char *command, const struct flag *flag)
{
    printf("__whichgpu_flag %s %s '%.1s' '%s' '", command, flag->name + 2,
           (char[]){flag_letter(flag)}, flag->value ? flag->value : "");
    print_escaped(flag->help, "\\");
    puts("'");
}

void completion_print_fish_table(void)
{
    each_flag(NULL, print_fish_flag);
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf("__whichgpu_command %s '", command->name);
        if (command->operands)
            print_operand(command);
        fputs("' '", stdout);
        print_escaped(command->summary, "\\");
        puts("'");
        each_flag(command, print_fish_flag);
    }
}

/* The conditions are the words of the form name=VALUE in the help of `wait`. */
void completion_print_conditions(void)
{
    const char *separator = "";
    for (const char *word = wait_command.details; *word; word += strspn(word, " \n")) {
        size_t name = strcspn(word, "= \n");
        size_t value = word[name] == '=' ? strspn(word + name + 1, CAPITALS) : 0;
        if (value) {
            printf("%s%.*s", separator, (int)(name + 1 + value), word);
            separator = " ";
        }
        word += strcspn(word, " \n");
    }
}

static void print_keywords(const struct schema *schema)
{
    for (unsigned value = 1; value < schema->count; value++)
        printf("%s%s", value > 1 ? " " : "", keyword_text(schema, value));
}

void completion_print_event_types(void)
{
    print_keywords(&event_type_schema);
}

void completion_print_modes(void)
{
    print_keywords(&mode_schema);
}
