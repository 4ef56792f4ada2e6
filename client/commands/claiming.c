#include "client/commands/claiming.h"

#include "client/choose/queue.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_BACKOFF_US 20000

struct claim command_describe(const struct arguments *arguments, const struct needs *needs)
{
    const char *name = arguments->command->takes_program ? arguments->operands[0] : "whichgpu";
    return (struct claim){.id = "~", /* after every real one */
                          .name = path_name(name),
                          .since = wall_clock_ms(),
                          .idle = needs->idle,
                          .memory_bytes =
                              number_of(needs->free_bytes > 0 ? needs->free_bytes : NAN),
                          .uid = geteuid()};
}

void refuse_busy(struct comparison *comparison, struct sharing *sharing, struct claim *command)
{
    struct arena *arena = comparison->allocation.arena;
    if (!sharing->cards && needs_room(&comparison->needs))
        claims_read_waiting(arena, &sharing->claims);
    sharing_update(arena, sharing);
    command->ancestors = claims_of_ancestors(arena, &sharing->claims);
    comparison_refuse_busy(comparison, sharing, command);
}

bool decision_choose(struct decision *decision)
{
    struct comparison *comparison = &decision->comparison;
    *comparison = comparison_copy(&decision->attempt->comparison);
    refuse_busy(comparison, &decision->sharing, &decision->command);
    decision->error = decision->sharing.claims.error;
    bool fits = comparison_count_fitting(comparison) >= comparison->wanted;
    decision->chosen = fits ? ranking_choose(comparison) : (struct candidates){0};
    return decision->chosen.count;
}

/* Of two launches that each publish a claim and then look, at least one sees the other. */
static bool has_rival(const struct decision *decision, const struct claim *own)
{
    struct claims now = {0};
    claims_read_held(decision->attempt->arena, &now);
    array_each (claim, now.held)
        array_each (device, own->devices)
            if (claim_find(claim, device->gpu, device->partition) &&
                !text_equal(claim->id, own->id) &&
                !array_find(decision->sharing.claims.held, id, claim->id))
                return true;
    return false;
}

void decision_claim(struct decision *decision, struct claim_file *file)
{
    struct arena *arena = decision->attempt->arena;
    unsigned seed = (unsigned)getpid();
    for (bool is_contested = true; is_contested;) {
        int turn = claims_take_turn();
        is_contested = false;
        if (decision_choose(decision) && !decision->error) {
            struct claim claim = decision->command;
            claim.since = wall_clock_ms();
            array_each (candidate, decision->chosen)
                array_extend(arena, &claim.devices, candidate_devices(arena, candidate));
            decision->error = claim_publish(arena, file, &claim);
            is_contested = !decision->error && has_rival(decision, &claim);
        }
        if (is_contested)
            claim_withdraw(file);
        if (turn >= 0)
            close(turn);
        if (is_contested)
            usleep((unsigned)rand_r(&seed) % LONGEST_BACKOFF_US);
    }
}

struct claim decision_place(const struct decision *decision)
{
    struct arena *arena = decision->attempt->arena;
    const struct state *state = decision->attempt->state;
    const struct comparison *comparison = &decision->comparison;
    struct claim place = decision->command;
    place.waiting = true;
    place.count = (int64_t)comparison->wanted;
    place.stream = state->stream;
    place.cards = decision->sharing.cards;
    for (size_t i = 0; i < comparison->candidates.count; i++) {
        struct candidate candidate = comparison->candidates.items[i];
        candidate.load.others_bytes = NAN;
        if (!decision->attempt->comparison.candidates.items[i].refusal &&
            (!candidate.refusal || candidate.temporary) &&
            !(candidate.undecided && status_is_failing(state->sampler.status)))
            array_extend(arena, &place.devices, candidate_devices(arena, &candidate));
    }
    return place;
}
