#include "client/environment/launchers.h"

#include "base/array.h"
#include "base/text.h"
#include "client/platform/process.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define INNER "whichgpu run ... -- CMD"
#define LIST_VARIABLE "_VISIBLE_DEVICES"

/*
 * Whether an option is among those that come before the first operand. `letters` are short ones,
 * and `name`, if any, starts a long one. Those of `with_value` take the rest of the word or the
 * next. Which long ones do is not known, so a word after one is passed over.
 */
static bool has_option(char *const *words, const char *letters, const char *name,
                       const char *with_value)
{
    bool may_be_value = false;
    for (; *words && !text_equal(*words, "--") && (**words == '-' || may_be_value); words++) {
        const char *word = *words;
        size_t plain = strcspn(word, with_value);
        if (text_starts_with(word, "--") ? name && text_starts_with(word, name)
                                         : *word == '-' && strcspn(word, letters) < plain)
            return true;
        may_be_value = text_starts_with(word, "--")
                           ? !strchr(word, '=')
                           : *word == '-' && word[plain] && !word[plain + 1];
    }
    return false;
}

/* As `docker run -e CUDA_VISIBLE_DEVICES` does, with no value of its own. */
static bool passes_variable(char *const *words)
{
    for (; *words; words++) {
        const char *found = strstr(*words, LIST_VARIABLE);
        if ((found && found[strlen(LIST_VARIABLE)] != '=') || text_equal(*words, "DRI_PRIME"))
            return true;
    }
    return false;
}

/* Each test gets the words after the program's name, which is words[-1]. */

static bool resets(char *const *words)
{
    return !passes_variable(words);
}

static bool tmux_has_server(char *const *words)
{
    struct arena arena = {0};
    struct texts probe = {0};
    *array_add(&arena, &probe) = words[-1];
    for (; *words && **words == '-'; words++) {
        const char *letter = strpbrk(*words, "cfLST");
        const char *value = letter && !letter[1] && words[1] ? *++words : letter ? letter + 1 : "";
        if (letter && strchr("LS", *letter))
            *array_add(&arena, &probe) = arena_printf(&arena, "-%c%s", *letter, value);
    }
    *array_add(&arena, &probe) = "list-sessions";
    array_add(&arena, &probe);
    bool has_server = process_wait(process_start(&(struct program){.argv = probe.items})) == 0;
    arena_free(&arena);
    return has_server;
}

static bool screen_has_session(char *const *words)
{
    const char *with_value = "cehpsStT";
    return has_option(words, "X", NULL, with_value) ||
           (getenv("STY") && !has_option(words, "mS", NULL, "cehpstT"));
}

static bool sudo_resets(char *const *words)
{
    return !has_option(words, "E", "--preserve-env", "CDghpRrTtUu");
}

static bool su_resets(char *const *words)
{
    bool is_login = false;
    for (char *const *word = words; *word && !text_equal(*word, "--"); word++)
        is_login |=
            text_equal(*word, "-") || text_equal(*word, "-l") || text_equal(*word, "--login");
    return is_login && !passes_variable(words);
}

static bool starts_service(char *const *words)
{
    return !has_option(words, "", "--scope", "EHMpu") && !passes_variable(words);
}

/* The words after `run` or `exec`, or NULL. */
static char *const *container_options(char *const *words)
{
    for (; *words; words++)
        if (text_equal(*words, "run") || text_equal(*words, "exec") || text_equal(*words, "shell"))
            return words + 1;
    return NULL;
}

/* Once a detached container's client has returned, nothing keeps the claim. */
static bool container_loses_it(char *const *words)
{
    const char *with_value = "acehlmpuvw";
    words = container_options(words);
    return words && (has_option(words, "d", "--detach", with_value) ||
                     !(passes_variable(words) || has_option(words, "", "--env-host", with_value)));
}

static bool apptainer_resets(char *const *words)
{
    const char *with_value = "BHoSW";
    words = container_options(words);
    return words && (has_option(words, "eC", "--cleanenv", with_value) ||
                     has_option(words, "", "--containall", with_value) ||
                     has_option(words, "", "--compat", with_value));
}

static const struct launcher {
    const char *name;
    bool (*loses_choice)(char *const *words);
    const char *cure;
} launchers[] = {
    {"tmux", tmux_has_server, "tmux new -d '" INNER "'"},
    {"screen", screen_has_session, "screen " INNER},
    {"sudo", sudo_resets, "sudo " INNER ", or whichgpu run ... -- sudo -E CMD"},
    {"doas", resets, "doas " INNER},
    {"pkexec", resets, "pkexec " INNER},
    {"run0", resets, "run0 " INNER},
    {"su", su_resets, "su - USER -c '" INNER "'"},
    {"runuser", su_resets, "runuser -l USER -c '" INNER "'"},
    {"systemd-run", starts_service, "systemd-run " INNER},
    {"docker", container_loses_it,
     "whichgpu run ... -- docker run --gpus all -e CUDA" LIST_VARIABLE " IMAGE, without -d"},
    {"podman", container_loses_it,
     "whichgpu run ... -- podman run -e CUDA" LIST_VARIABLE " ... IMAGE, without -d"},
    {"apptainer", apptainer_resets,
     "whichgpu run ... -- apptainer exec --nv IMAGE CMD, without --cleanenv or --containall"},
    {"singularity", apptainer_resets,
     "whichgpu run ... -- singularity exec --nv IMAGE CMD, without --cleanenv or --containall"},
};

/* The command after one that only changes how it runs, and its options; else NULL. */
static char *const *skip_wrapper(char *const *command)
{
    static const char *const wrappers[] = {"env",  "ionice", "nice",    "nohup", "setsid",
                                           "sudo", "stdbuf", "taskset", "time",  "timeout"};
    if (text_index(path_name(*command), wrappers, COUNT(wrappers)) < 0)
        return NULL;
    do
        command++;
    while (*command &&
           (**command == '-' || isdigit((unsigned char)**command) || strchr(*command, '=')));
    return *command ? command : NULL;
}

const char *launcher_objection(struct arena *arena, char *const *command)
{
    for (; command; command = skip_wrapper(command))
        for (size_t i = 0; i < COUNT(launchers); i++)
            if (text_equal(path_name(*command), launchers[i].name) &&
                launchers[i].loses_choice(command + 1))
                return arena_printf(arena,
                                    "through %s, the job would lose its GPU or its claim. Use: %s",
                                    launchers[i].name, launchers[i].cure);
    return NULL;
}
