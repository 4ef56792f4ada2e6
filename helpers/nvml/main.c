/*
 * probe-nvml [--repeat] [DEVICE...]: samples every NVIDIA GPU once, or until it is ended. Each
 * DEVICE is the folder in sysfs of a GPU that the driver should have.
 *
 * The figures other than load and memory are costly, so --repeat leaves them out unless they were
 * asked for in the last few seconds. Starting it asks, as does ASK_FOR_FIGURES on REPLY_FD.
 *
 * Energy takes as long as all the other figures together. With --energy-later, the first sample
 * leaves it to a second that follows at once.
 */
#include "base/text.h"
#include "helpers/driver.h"
#include "helpers/nvml/card.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#define DEVICE_LIMIT 1024
#define SLOW_PERIOD_MS 8000 /* with the two delays of a sample, these are at most 10 s old */

/* Two of these after a job starts or ends, the daemon can tell that the change has lasted. */
#define CONFIRMATION_MS (SHORTEST_JOB_MS / 2 + 50)

struct schedule {
    int64_t slow_due_ms, figures_until_ms;
    bool had_figures; /* the last sample did */
    int requests;     /* the descriptor that they come on, or -1 */
};

static const char *read_address(nvml_device device)
{
    struct nvml_pci pci;
    return NVML_TRY(pci, device, &pci) ? driver_pci_address(pci.domain, pci.bus, pci.device, 0)
                                       : NULL;
}

static struct card describe(nvml_device device, const char *address)
{
    return (struct card){
        .device = device, .address = address, .uuid = device_text(&reply_arena, nvml.uuid, device)};
}

/* A card that is lost does not tell its address, so only asking by address shows which it is. */
static void add_missing(struct cards *cards, const char *folder)
{
    const char *slash = strrchr(folder, '/');
    const char *address = slash ? slash + 1 : folder;
    if (!nvml.by_address || array_find(*cards, address, address))
        return;
    nvml_device device;
    int code = nvml.by_address(address, &device);
    array_remove_if(card, *cards, code == NVML_SUCCESS && card->device == device);
    *array_add(&reply_arena, cards) = code == NVML_SUCCESS
                                          ? describe(device, address)
                                          : (struct card){.open_error = code, .address = address};
}

static struct cards open_cards(char *const *folders)
{
    struct cards cards = {0};
    unsigned count = nvml_open(folders);
    for (unsigned index = 0; index < count && index < DEVICE_LIMIT; index++) {
        nvml_device device;
        if (nvml.by_index(index, &device) == NVML_SUCCESS)
            *array_add(&reply_arena, &cards) = describe(device, read_address(device));
    }
    for (; *folders; folders++)
        add_missing(&cards, *folders);
    return cards;
}

static struct gpu_sample sample_card(struct arena *arena, struct card *card, bool with_slow_parts,
                                     const struct sample *reply)
{
    bool brief = reply->brief;
    struct gpu_sample sample = {card->address, .uuid = card->uuid};
    struct live *live = arena_new(arena, struct live);
    int error = card->open_error;
    if (error == NVML_SUCCESS && with_slow_parts && !reply->lacks_energy)
        card_update_energy(card);
    if (error == NVML_SUCCESS && with_slow_parts)
        card_update_memory_faults(card);
    if (error == NVML_SUCCESS) {
        unsigned mig, pending;
        card->is_partitioned = NVML_TRY(mig_mode, card->device, &mig, &pending) && mig;
        error = card_read_figures(card, live, brief);
    }
    if (error == NVML_SUCCESS) {
        card_read_processes(arena, card, &sample, &live->partitions);
        card_read_loads(card, sample.processes, !brief);
        sample.live = live;
        sample.answered = true;
    } else {
        card->contexts = 0;
    }
    card_read_faults(arena, card, error, &sample);
    return sample;
}

/* Returns whether a job has started or ended since the last sample. */
static bool send_sample(struct sample *reply, struct cards cards, struct schedule *schedule)
{
    int64_t now_ms = steady_clock_ms();
    bool with_slow_parts = now_ms >= schedule->slow_due_ms;
    if (with_slow_parts && !reply->lacks_energy)
        schedule->slow_due_ms = now_ms + SLOW_PERIOD_MS;
    schedule->had_figures = now_ms < schedule->figures_until_ms;
    reply->brief = !schedule->had_figures;

    struct arena arena = {0};
    bool changed = false;
    cards_collect_xids(&arena, cards);
    array_each (card, cards) {
        uint64_t before = card->contexts;
        *array_add(&arena, &reply->devices) = sample_card(&arena, card, with_slow_parts, reply);
        changed |= card->contexts != before;
    }
    reply->outcome.status = RUNTIME_OK;
    reply_send();
    reply->devices = (struct gpu_samples){0};
    arena_free(&arena);
    return changed;
}

/* False if it was cut short, because a sample is wanted, or figures that the last one lacked. */
static bool sleep_until(struct schedule *schedule, int64_t due_ms)
{
    for (int64_t left_ms; (left_ms = due_ms - steady_clock_ms()) > 0;) {
        char bytes[64];
        if (poll(&(struct pollfd){schedule->requests, .events = POLLIN}, 1, (int)left_ms) <= 0)
            continue;
        ssize_t count = read(schedule->requests, bytes, sizeof bytes);
        if (count <= 0) {
            schedule->requests = -1;
            continue;
        }
        bool wants_figures = memchr(bytes, ASK_FOR_FIGURES, (size_t)count);
        if (wants_figures)
            schedule->figures_until_ms = steady_clock_ms() + SAMPLER_KEEP_MS;
        if ((wants_figures && !schedule->had_figures) ||
            memchr(bytes, ASK_FOR_SAMPLE, (size_t)count))
            return false;
    }
    return true;
}

static bool any_contexts_changed(struct cards cards)
{
    array_each (card, cards)
        if (card_contexts_changed(card))
            return true;
    return false;
}

/* Halfway between two samples it looks for jobs alone, so that their events come sooner. */
_Noreturn static void repeat(struct sample *reply, struct cards cards)
{
    struct schedule schedule = {.figures_until_ms = steady_clock_ms() + SAMPLER_KEEP_MS,
                                .requests = REPLY_FD};
    for (int confirmations = 0;;) {
        int64_t started_ms = steady_clock_ms();
        if (send_sample(reply, cards, &schedule))
            confirmations = 2;
        if (reply->lacks_energy)
            reply->lacks_energy = false;
        else if (confirmations > 0)
            confirmations -= sleep_until(&schedule, steady_clock_ms() + CONFIRMATION_MS);
        else if (sleep_until(&schedule, started_ms + SAMPLE_PERIOD_MS / 2) &&
                 !any_contexts_changed(cards))
            sleep_until(&schedule, started_ms + SAMPLE_PERIOD_MS);
    }
}

int main(int argc, char **argv)
{
    bool repeats = argc > 1 && text_equal(argv[1], "--repeat");
    bool energy_later = repeats && argc > 2 && text_equal(argv[2], "--energy-later");
    char *const *folders = argv + 1 + repeats + energy_later;
    if (*folders && **folders == '-')
        reply_usage("probe-nvml [--repeat [--energy-later]] [DEVICE...]");

    struct sample reply = {.lacks_energy = energy_later};
    reply_begin(&sample_schema, &reply, &reply.outcome);
    reply_postpone_unless_awake(folders);
    struct cards cards = open_cards(folders);
    if (repeats) {
        cards_listen_for_xids(cards);
        repeat(&reply, cards);
    }
    array_each (card, cards)
        *array_add(&reply_arena, &reply.devices) = sample_card(&reply_arena, card, true, &reply);
    reply_end(RUNTIME_OK);
}
