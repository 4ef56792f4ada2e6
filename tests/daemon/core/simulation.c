/*
 * Random changes through the core, beside a follower who knows the machine from events alone.
 * Usage: simulation [CHANGES [SEED]]
 */
#include "base/text.h"
#include "tests/base/json_tools.h"
#include "tests/daemon/core/core_json.h"

#include <stdio.h>
#include <stdlib.h>

#define SLOTS 4

struct slot {
    unsigned present, model, state, driver, displays, boot, mux, guest, awake_ms;
};

struct world {
    struct slot slots[SLOTS];
    unsigned source, profile;
    struct core *core;
    cJSON *follower; /* {active, mode, power, gpus: {id: state}} */
    int64_t now_ms;
    long step, events;
};

static uint64_t seed = 1;

static unsigned roll(unsigned sides)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % sides;
}

static void insist(const struct world *world, bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "change %ld breaks this: %s\nfollower: %s\nstate: %s\n", world->step, claim,
            json_print(world->follower), json_print(core_state_json(world->core)));
    exit(EXIT_FAILURE);
}

static cJSON *describe_displays(unsigned which)
{
    cJSON *displays = which ? cJSON_CreateArray() : NULL;
    if (which > 1) {
        cJSON *display = json_append(displays, cJSON_CreateObject());
        json_set_string(display, "name", which & 1 ? "eDP-1" : "DP-1");
        json_set_bool(display, "builtin", which & 1);
        json_set_bool(display, "lit", which & 2);
    }
    return displays;
}

static cJSON *describe_gpu(const struct slot *slot, size_t number)
{
    static const char *const kinds[] = {"integrated", "discrete", "external",
                                        "virtual",    "bmc",      "display"};
    static const char *const states[] = {"awake", "asleep", "off"};
    cJSON *gpu = cJSON_CreateObject();
    json_set_printf(gpu, "id", "0000:%02zx:00.0", number);
    json_set_string(gpu, "vendor_id", "10de");
    json_set_printf(gpu, "device_id", "%04x", slot->model);
    json_set_string(gpu, "kind", kinds[slot->model]);
    json_set_string(gpu, "state", states[slot->state]);
    if (slot->driver)
        json_set_printf(json_set(gpu, "driver", cJSON_CreateObject()), "name", "d%u", slot->driver);
    json_set(gpu, "displays", describe_displays(slot->displays));
    json_set_bool(gpu, "boot", slot->boot);
    json_set_bool(gpu, "mux", slot->mux == 1);
    json_set_bool(gpu, "guest", slot->guest == 1);
    json_set_number(gpu, "awake_ms", slot->awake_ms);
    return gpu;
}

static cJSON *describe_machine(const struct world *world)
{
    static const char *const sources[] = {NULL, "ac", "battery"};
    static const char *const profiles[] = {NULL, "low-power", "balanced", "performance"};
    cJSON *scan = cJSON_CreateObject();
    json_set_string(scan, "report", "scan");
    cJSON *gpus = json_set(scan, "gpus", cJSON_CreateArray());
    for (size_t i = SLOTS; i-- > 0;)
        if (world->slots[i].present)
            json_append(gpus, describe_gpu(&world->slots[i], i));
    cJSON *power = json_set(scan, "power", cJSON_CreateObject());
    json_set_string(power, "source", sources[world->source]);
    json_set_string(power, "profile", profiles[world->profile]);
    cJSON *cuda =
        json_append(json_set(scan, "runtimes", cJSON_CreateArray()), cJSON_CreateObject());
    json_set_string(cuda, "api", "cuda");
    json_set_string(cuda, "name", "CUDA");
    json_set_string(cuda, "fingerprint", "1");
    return scan;
}

/* It may name an empty slot: a GPU that only CUDA can see. */
static cJSON *describe_probe(bool first)
{
    cJSON *fact = cJSON_CreateObject();
    json_set_string(fact, "report", "probe");
    json_set_string(fact, "api", "cuda");
    json_set_string(fact, "name", "CUDA");
    json_set_string(fact, "status", first || roll(4) ? "ok" : "crashed");
    json_set_bool(fact, "denied", !first && roll(8) == 0);
    cJSON *devices = json_set(fact, "devices", cJSON_CreateArray());
    if (!first && roll(2))
        json_set_printf(json_append(devices, cJSON_CreateObject()), "pci", "0000:%02x:00.0",
                        roll(SLOTS));
    return fact;
}

static void change_something(struct world *world)
{
    struct slot *slot = &world->slots[roll(SLOTS)];
    struct {
        unsigned *value, choices;
    } knobs[] = {{&slot->present, 3},  {&slot->model, 6},   {&slot->state, 3},   {&slot->driver, 3},
                 {&slot->displays, 6}, {&slot->boot, 2},    {&slot->mux, 8},     {&slot->guest, 8},
                 {&slot->awake_ms, 4}, {&world->source, 3}, {&world->profile, 4}};
    unsigned knob = roll(COUNT(knobs));
    *knobs[knob].value = roll(knobs[knob].choices);
}

static void follow_member(struct world *world, cJSON *known, const char *key, const cJSON *event)
{
    insist(world, json_equal(json_get(known, key), json_get(event, "from")),
           "`from` is what was known");
    insist(world, !json_equal(json_get(event, "from"), json_get(event, "to")),
           "an event is a change");
    json_set_copy(known, key, json_get(event, "to"));
}

static void follow(struct world *world, const cJSON *event)
{
    cJSON *gpus = json_get(world->follower, "gpus");
    const char *id = json_string(event, "gpu");
    const char *type = json_string(event, "type");
    if (text_equal(type, "switch")) {
        follow_member(world, world->follower, "active", event);
    } else if (text_equal(type, "mode") || text_equal(type, "power")) {
        follow_member(world, world->follower, type, event);
    } else if (text_equal(type, "wake") || text_equal(type, "sleep")) {
        follow_member(world, gpus, id, event);
    } else if (text_equal(type, "added")) {
        insist(world, !json_get(gpus, id), "only what is absent is added");
        json_set_copy(gpus, id, json_get(event, "state"));
    } else if (text_equal(type, "removed")) {
        insist(world, json_get(gpus, id), "only what is present is removed");
        json_remove(gpus, id);
    }
    world->events++;
}

static cJSON *summarise(const struct world *world)
{
    static const char *const members[] = {"active", "mode", "power"};
    cJSON *state = core_state_json(world->core);
    cJSON *summary = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(members); i++)
        json_set_copy(summary, members[i], json_get(state, members[i]));

    cJSON *gpus = json_set(summary, "gpus", cJSON_CreateObject());
    int active = 0;
    json_each (gpu, json_get(state, "gpus")) {
        json_set_copy(gpus, json_string(gpu, "id"), json_get(gpu, "state"));
        active += json_is_true(gpu, "active");
    }
    insist(world, active == (json_first(gpus) != NULL), "one GPU is active, if there is any");
    cJSON_Delete(state);
    return summary;
}

/* Frees the report, and returns how many events it made. */
static int apply(struct world *world, cJSON *fact)
{
    world->now_ms += roll(3000);
    cJSON *events = core_apply_json(world->core, fact, world->now_ms);
    json_each (event, events)
        follow(world, event);

    cJSON *summary = summarise(world);
    if (!world->follower)
        world->follower = json_copy(summary);
    insist(world, json_equal(summary, world->follower), "the events account for every change");
    int count = cJSON_GetArraySize(events);
    cJSON_Delete(summary);
    cJSON_Delete(events);
    cJSON_Delete(fact);
    return count;
}

static void restart(struct world *world)
{
    struct core *successor = core_restarted(world->core);
    core_destroy(world->core);
    world->core = successor;
}

int main(int argc, char **argv)
{
    long changes = argc > 1 ? strtol(argv[1], NULL, 10) : 10000;
    seed = argc > 2 ? strtoull(argv[2], NULL, 10) : seed;
    memory_init();
    struct world world = {.core = core_create(NULL)};
    apply(&world, describe_machine(&world));
    apply(&world, describe_probe(true));

    for (world.step = 1; world.step <= changes; world.step++) {
        if (roll(100) == 0)
            restart(&world);
        for (unsigned more = roll(3) + 1; more > 0; more--)
            change_something(&world);
        apply(&world, describe_machine(&world));
        if (roll(8) == 0)
            apply(&world, describe_probe(false));
        if (roll(4) == 0)
            insist(&world, apply(&world, describe_machine(&world)) == 0, "no change, no event");
    }
    insist(&world, world.events > changes / 2, "the changes were changes");
    printf("%ld changes, %ld events\n", changes, world.events);
    cJSON_Delete(world.follower);
    core_destroy(world.core);
    return EXIT_SUCCESS;
}
