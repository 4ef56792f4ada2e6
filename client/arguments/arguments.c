#include "client/arguments/arguments.h"

#include "base/text.h"
#include "client/arguments/suggest.h"
#include "client/terminal/format.h"
#include "protocol/times.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_NUMBER (INT64_C(1) << 53)

/* A negative number is an operand, so that its command can say what is wrong with it. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

const struct flag *command_flag_at(const struct command *command, size_t index)
{
    for (size_t i = 0; i <= FLAG_GROUP_LIMIT; i++) {
        const struct flag *flag = i < FLAG_GROUP_LIMIT ? command->flags[i] : global_flags;
        for (; flag && flag->name; flag++)
            if (index-- == 0)
                return flag;
    }
    return NULL;
}

/* The length of the name in --count, --count=5, -n, -n=5 or -n5. */
static size_t name_length(const char *word)
{
    return word[1] != '-' && isdigit((unsigned char)word[2]) ? 2 : strcspn(word, "=");
}

static const struct flag *find_flag(const struct command *command, const char *word)
{
    size_t length = name_length(word);
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        if ((length == 2 && word[1] == flag_letter(flag)) ||
            (strncmp(flag->name, word, length) == 0 && !flag->name[length]))
            break;
    return flag;
}

static bool is_followed_by_value(const char *word)
{
    for (size_t i = 0; command_at(i) && !word[name_length(word)]; i++) {
        const struct flag *flag = find_flag(command_at(i), word);
        if (flag)
            return flag->value;
    }
    return false;
}

/* The index of the first word from `at` that is neither a flag nor a flag's value; else 0. */
static int find_name(int argc, char **argv, int at)
{
    while (at < argc && is_flag(argv[at]))
        at += is_followed_by_value(argv[at]) ? 2 : 1;
    return at < argc ? at : 0;
}

_Noreturn static void fail_unknown_flag(const struct command *command, const char *word)
{
    struct suggestion suggestion = {.typed = xstrndup(word, strcspn(word, "="))};
    for (size_t i = 0; command_flag_at(command, i); i++)
        suggestion_consider(&suggestion, command_flag_at(command, i)->name);
    suggestion_fail(&suggestion, "flag", xasprintf("see 'whichgpu %s --help'", command->name));
}

/* Reads the flag at argv[*at], and advances *at if its value is the next word. */
static struct given_flag read_flag(const struct command *command, char **argv, int *at)
{
    const struct flag *flag = find_flag(command, argv[*at]);
    if (!flag)
        fail_unknown_flag(command, argv[*at]);

    const char *attached = argv[*at] + name_length(argv[*at]);
    if (*attached && !flag->value)
        fail(EXIT_USAGE, "%s takes no value", flag->name);
    if (!flag->value)
        return (struct given_flag){flag->name, ""};

    const char *value = *attached ? attached + (*attached == '=') : argv[++*at];
    if (!value || !*value ||
        (!*attached && text_starts_with(value, "--") && find_flag(command, value)))
        fail(EXIT_USAGE, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
    return (struct given_flag){flag->name, value};
}

static void check_operands(const struct arguments *arguments)
{
    const struct command *command = arguments->command;
    int allowed = !command->operands ? 0 : strchr(command->operands, ' ') ? 2 : 1;
    if (allowed && *command->operands != '[' && !arguments->operand_count)
        fail(EXIT_USAGE, "%s needs %s; see 'whichgpu %s --help'", command->name, command->operands,
             command->name);
    if (arguments->operand_count > allowed && !command->takes_program)
        fail(EXIT_USAGE, "unexpected argument '%s'; see 'whichgpu %s --help'",
             arguments->operands[allowed], command->name);
}

struct arguments arguments_parse(int argc, char **argv)
{
    static char help_flag[] = "--help";
    int name_at = find_name(argc, argv, 1);
    if (name_at && text_equal(argv[name_at], "help")) {
        argv[name_at] = help_flag;
        name_at = find_name(argc, argv, name_at);
    }

    const struct command *command = name_at ? command_named(argv[name_at]) : command_at(0);
    struct arguments arguments = {
        .command = command,
        .command_given = name_at,
        .operands = xcalloc((size_t)argc + 1, sizeof(char *)),
        .flags = xcalloc((size_t)argc + 1, sizeof(struct given_flag)),
    };
    quit_override_status(command->failure_status);

    struct given_flag *next_flag = arguments.flags;
    bool flags_ended = false;
    for (int at = 1; at < argc; at++) {
        if (at == name_at)
            continue;
        if (flags_ended || !is_flag(argv[at])) {
            arguments.operands[arguments.operand_count++] = argv[at];
            flags_ended |= command->takes_program;
        } else if (text_equal(argv[at], "--")) {
            flags_ended = true;
        } else {
            *next_flag++ = read_flag(command, argv, &at);
        }
    }
    arguments.json = flag_given(&arguments, "--json");
    if (!flag_given(&arguments, "--help") && !flag_given(&arguments, "--version"))
        check_operands(&arguments);
    return arguments;
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->operands);
    free(arguments->flags);
}

const char *flag_text(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    for (const struct given_flag *flag = arguments->flags; flag->name; flag++)
        if (text_equal(flag->name, name))
            value = flag->value;
    return value;
}

bool flag_given(const struct arguments *arguments, const char *name)
{
    return flag_text(arguments, name);
}

int64_t flag_duration_ms(const struct arguments *arguments, const char *name, int64_t absent)
{
    const char *text = flag_text(arguments, name);
    int64_t duration_ms = absent;
    if (text && !duration_parse(text, &duration_ms))
        fail(EXIT_USAGE, "%s: '%s' is not a length of time, such as 250ms, 1.5s, 10m, 2h or 7d",
             name, text);
    return duration_ms;
}

int64_t flag_number(const struct arguments *arguments, const char *name, int64_t absent)
{
    const char *text = flag_text(arguments, name);
    int64_t number = absent;
    if (text && !number_parse(text, &number))
        fail(EXIT_USAGE, "%s: '%s' is not a whole number from 0 to 2^53", name, text);
    return number;
}

void flag_excludes(const struct arguments *arguments, const char *name, const char *const *others)
{
    for (; *others && flag_given(arguments, name); others++)
        if (flag_given(arguments, *others))
            fail(EXIT_USAGE, "%s and %s do not go together", name, *others);
}

bool number_parse(const char *text, int64_t *number)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || value < 0 || value > LARGEST_NUMBER)
        return false;
    *number = value;
    return true;
}

const struct flag format_flags[] = {
    {"--format", "TEXT", "print chosen JSON fields, as in '{name} {id}'"},
    {0},
};

const char *flag_format(const struct arguments *arguments, const struct schema *schema)
{
    const char *template = flag_text(arguments, "--format");
    flag_excludes(arguments, "--format", (const char *[]){"--json", NULL});
    char *fault = template ? format_fault(template, schema) : NULL;
    if (fault)
        fail(EXIT_USAGE, "--format '%s': %s", template, fault);
    return template;
}
