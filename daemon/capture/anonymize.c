#include "daemon/capture/anonymize.h"

#include "base/text.h"
#include "daemon/capture/aliases.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

static const char *const dropped_keys[] = {"user", "uid", "command"};

/* Every machine has these names, so they identify nobody. */
static const char *const common_names[] = {"", "root", "localhost", "whichgpu", "_whichgpu"};

static void add_name(struct arena *arena, struct texts *names, const char *name)
{
    if (name && text_index(name, common_names, COUNT(common_names)) < 0)
        *array_add(arena, names) = arena_text(arena, name);
}

struct texts anonymize_own_names(struct arena *arena)
{
    struct texts names = {0};
    uv_passwd_t user;
    if (uv_os_get_passwd(&user) == 0) {
        add_name(arena, &names, user.username);
        uv_os_free_passwd(&user);
    }
    add_name(arena, &names, getenv("USER"));
    add_name(arena, &names, getenv("SUDO_USER"));
    char host[UV_MAXHOSTNAMESIZE];
    if (uv_os_gethostname(host, &(size_t){sizeof host}) == 0) {
        add_name(arena, &names, host);
        host[strcspn(host, ".")] = '\0';
        add_name(arena, &names, host);
    }
    return names;
}

static void learn_names(struct aliases *aliases, const cJSON *value)
{
    if (cJSON_IsString(value))
        aliases_learn_names(aliases, value->valuestring);
    json_each (member, value)
        learn_names(aliases, member);
}

/* amdgpu's file holds only the number, with no label to recognise it by. */
static bool is_serial_file(const cJSON *line)
{
    const char *path = json_string(line, "file");
    return path && text_equal(strrchr(path, '/'), "/unique_id");
}

static void replace_text(struct aliases *aliases, cJSON *member, bool is_serial)
{
    const char *text = member->valuestring;
    text = is_serial                               ? aliases_for_serial(aliases, text)
           : text_contains(member->string, "uuid") ? aliases_for_uuid(aliases, text)
                                                   : aliases_apply(aliases, text);
    free(member->valuestring);
    member->valuestring = xstrdup(text);
}

static void replace_all(struct aliases *aliases, cJSON *value)
{
    for (size_t i = 0; cJSON_IsObject(value) && i < COUNT(dropped_keys); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(value, dropped_keys[i]);
    json_each (member, value) {
        if (cJSON_IsString(member))
            replace_text(aliases, member,
                         text_equal(member->string, "text") && is_serial_file(value));
        replace_all(aliases, member);
    }
}

void anonymize_lines(cJSON *lines, struct texts names)
{
    struct aliases aliases = {0};
    array_extend(&aliases.arena, &aliases.names, names);
    learn_names(&aliases, lines);
    replace_all(&aliases, lines);
    arena_free(&aliases.arena);
}
