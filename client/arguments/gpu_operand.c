#include "client/arguments/gpu_operand.h"

#include "client/choose/numbering.h"
#include "client/terminal/fail.h"
#include "client/terminal/output.h"

#include <stdlib.h>
#include <string.h>

const char *selector_checked(const char *selector)
{
    const char *fault = selector ? selector_fault(selector) : NULL;
    if (fault)
        fail(EXIT_USAGE, "'%s' names no GPU: %s", selector, fault);
    return selector;
}

_Noreturn static void quit_listing(int status, struct gpus gpus)
{
    array_each (gpu, gpus)
        complain_more("%s  %s", gpu->id, gpu->name);
    quit(status);
}

void gpus_fail_unmatched(struct gpus gpus, const char *selector)
{
    complain("no GPU matches '%s'; this machine has%s", selector, gpus.count ? ":" : " none");
    quit_listing(EXIT_NO, gpus);
}

void gpus_fail_no_gpu_or_process(struct gpus gpus, const char *operand)
{
    complain(
        "no GPU matches '%s', and no process of that name is seen to hold one; this machine has%s",
        operand, gpus.count ? ":" : " none");
    quit_listing(EXIT_NO, gpus);
}

/* Linux cuts a name to 15 bytes, so a longer one is completed from the program's path. */
bool holder_is_named(struct arena *arena, const struct holder *holder, const char *text)
{
    char *program = arena_text(arena, holder->command ? holder->command : "");
    program[strcspn(program, " ")] = '\0';
    const char *whole = path_name(program);
    return text_contains(holder->name, text) ||
           (holder->name && text_starts_with(whole, holder->name) && text_contains(whole, text));
}

bool selector_is_kind(struct arena *arena, const char *selector)
{
    struct gpu kinds[] = {
        {.kind = KIND_INTEGRATED}, {.kind = KIND_DISCRETE}, {.kind = KIND_EXTERNAL}};
    return selector_match(arena, (struct gpus){kinds, .count = COUNT(kinds)}, selector).count;
}

bool operand_may_name_process(struct arena *arena, const struct state *state, const char *operand)
{
    return operand && !selector_needs_probes(operand) &&
           !selector_match(arena, state->gpus, operand).count && !selector_is_kind(arena, operand);
}

const char *selector_in_job(struct arena *arena, const struct state *state, const char *selector)
{
    if (!selector_needs_probes(selector) || selector_is_uuid(selector))
        return selector;
    struct device_access access = device_access_read(arena, state);
    /* No number is known while CUDA is first probed, and `wait` may go on waiting for one. */
    const struct runtime *cuda = state_cuda(state);
    if (!access.withheld.count || (cuda && cuda->status == RUNTIME_PENDING))
        return selector;
    int64_t index = strtoll(strchr(selector, ':') + 1, NULL, 10);
    struct logical_devices devices = number_for_cuda(arena, state, access, false);
    array_each (device, devices)
        if (device->index == index)
            return arena_text(arena, device->gpu->id);
    gpus_fail_unmatched(state->gpus, selector);
}

struct gpus gpus_select(struct arena *arena, const struct state *state, const char *selector)
{
    if (!selector)
        return state->gpus;
    struct gpus matches = selector_match(arena, state->gpus,
                                         selector_in_job(arena, state, selector_checked(selector)));
    if (!matches.count)
        gpus_fail_unmatched(state->gpus, selector);
    return matches;
}

const struct gpu *gpus_select_one(struct arena *arena, const struct state *state,
                                  const char *selector)
{
    struct gpus matches = gpus_select(arena, state, selector);
    if (matches.count > 1) {
        complain("several GPUs match '%s'; give the id of one:", selector);
        quit_listing(EXIT_USAGE, matches);
    }
    return matches.count ? state_gpu(state, matches.items[0].id) : NULL;
}

void gpus_print_json(struct gpus gpus, const cJSON *items, const char *key)
{
    cJSON *selected = cJSON_CreateArray();
    json_each (item, items)
        if (!json_get(item, key) || array_find(gpus, id, json_string(item, key)))
            cJSON_AddItemReferenceToArray(selected, item);
    print_json_and_free(selected);
}

void gpus_keep_json(struct gpus gpus, cJSON *items, const char *key)
{
    for (cJSON *item = json_first(items), *next; item; item = next) {
        next = item->next;
        const char *id = json_string(item, key);
        if (id && !array_find(gpus, id, id))
            cJSON_Delete(cJSON_DetachItemViaPointer(items, item));
    }
}
