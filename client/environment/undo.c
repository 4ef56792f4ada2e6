/* What --only hides is no allocation, so it leaves a note by which a later command can undo it. */
#include "base/json.h"
#include "client/environment/steps.h"

#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The first means something only together with the second, so it stays if that does. */
static const struct {
    const char *name, *partner;
} pairs[] = {
    {"CUDA_DEVICE_ORDER", "CUDA_VISIBLE_DEVICES"},
    {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"},
    {"GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES"},
};

void only_note_changes(struct environment *environment)
{
    cJSON *note = cJSON_CreateObject();
    array_each (change, environment->changes) {
        cJSON *values = json_set(note, change->name, cJSON_CreateObject());
        json_set_string(values, "was", environment->caller->variable(change->name));
        json_set_string(values, "is", change->value);
    }
    if (environment->changes.count)
        environment_set(environment, ONLY_NOTE,
                        arena_adopt(environment->arena, cJSON_PrintUnformatted(note)));
    cJSON_Delete(note);
}

/* Whoever set it since, as Slurm does for a job's step, has the last word. */
static bool was_set_since(const cJSON *note, const char *name)
{
    const cJSON *values = json_get(note, name);
    return values && !text_equal(getenv(name), json_string(values, "is"));
}

static bool may_restore(const cJSON *note, const char *name)
{
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (text_equal(name, pairs[i].name) && was_set_since(note, pairs[i].partner))
            return false;
    return name && *name && !name[strspn(name, NAME_CHARACTERS)] && !was_set_since(note, name);
}

struct variables only_undo(struct arena *arena)
{
    struct variables changes = {0};
    if (!getenv(ONLY_NOTE))
        return changes;
    cJSON *note = cJSON_Parse(getenv(ONLY_NOTE));
    json_each (values, note)
        if (may_restore(note, values->string))
            *array_add(arena, &changes) = (struct variable){
                arena_text(arena, values->string), arena_text(arena, json_string(values, "was"))};
    cJSON_Delete(note);
    *array_add(arena, &changes) = (struct variable){ONLY_NOTE, NULL};
    variables_apply(changes);
    return changes;
}
