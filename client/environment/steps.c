#include "client/environment/steps.h"

#include "base/buffer.h"

#include <string.h>

const char *environment_get(const struct environment *environment, const char *name)
{
    const struct variable *change = array_find(environment->changes, name, name);
    return change ? change->value : environment->caller->variable(name);
}

struct texts environment_list(const struct environment *environment, const char *name,
                              const char *separators)
{
    struct texts entries = {0};
    char *rest = arena_text(environment->arena, environment_get(environment, name));
    for (const char *entry; (entry = strsep(&rest, separators));)
        if (*entry)
            *array_add(environment->arena, &entries) = entry;
    return entries;
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    struct variable *change = array_find(environment->changes, name, name);
    if (!change && (value || environment->caller->variable(name)))
        change = array_add(environment->arena, &environment->changes);
    if (change)
        *change = (struct variable){name, value};
}

const char *texts_join(struct arena *arena, struct texts texts, const char *separator)
{
    struct buffer joined = {0};
    array_each (text, texts)
        buffer_printf(&joined, "%s%s", text == texts.items ? "" : separator, *text);
    return arena_adopt(arena, buffer_finish(&joined));
}

void environment_set_list(struct environment *environment, const char *name, struct texts entries,
                          const char *separator)
{
    environment_set(environment, name, texts_join(environment->arena, entries, separator));
}

void environment_note_leak(struct environment *environment, const struct gpu *gpu, const char *api)
{
    *array_add(environment->arena, &environment->leaks) = (struct leak){gpu->id, api};
}
