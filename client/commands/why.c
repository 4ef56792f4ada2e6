#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/platform/session.h"
#include "client/render/explanation.h"
#include "client/terminal/output.h"
#include "protocol/selector.h"

static bool holds(struct arena *arena, const struct holders *holders, const char *gpu,
                  const char *name)
{
    array_each (holder, holders->processes)
        if (text_equal(holder->gpu, gpu) && holder_is_named(arena, holder, name))
            return true;
    return false;
}

static bool blames(struct arena *arena, const struct reason *reason, const struct holders *holders,
                   const char *name)
{
    const struct process *process = reason->process;
    if (!process)
        return false;
    array_each (opener, holders->openers) /* as a status bar starts nvidia-smi */
        if (opener->process.pid == process->pid && text_contains(opener->started_by, name))
            return true;
    const struct holder *holder = holders_find(holders->processes, process->pid);
    return holder ? holder_is_named(arena, holder, name) : text_contains(process->name, name);
}

/* Keeps the reasons that blame this program, and the GPUs that it has to do with. */
static void keep_program(struct arena *arena, struct explanations *explanations,
                         const struct holders *holders, const char *name)
{
    array_each (each, *explanations) {
        size_t all = each->reasons.count;
        array_remove_if(reason, each->reasons, !blames(arena, reason, holders, name));
        if (each->reasons.count && each->reasons.count < all)
            each->note =
                arena_printf(arena, "It has other reasons too; see 'whichgpu why %s'.", each->gpu);
        else if (!each->reasons.count && each->state == STATE_AWAKE)
            each->note = arena_printf(
                arena, "%s has it open, but is not known to keep it awake; see 'whichgpu why %s'.",
                name, each->gpu);
        else if (!each->reasons.count)
            each->note = arena_printf(arena, "%s has it open, and does not keep it awake.", name);
    }
    array_remove_if(each, *explanations,
                    !each->reasons.count && !holds(arena, holders, each->gpu, name));
}

/* Whether a probe has yet to find the GPU that is meant, or its driver. */
static bool awaits_probes(struct arena *arena, const struct state *state, const char *selector)
{
    struct gpus gpus = selector ? selector_match(arena, state->gpus, selector) : state->gpus;
    bool is_known = gpus.count > 0;
    array_each (gpu, gpus)
        is_known &= gpu->driver != NULL;
    array_each (runtime, state->runtimes)
        if (runtime->status == RUNTIME_PENDING && !is_known)
            return true;
    return false;
}

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    const char *template = flag_format(arguments, &explanation_schema);
    struct connection *connection = daemon_connect(arguments);
    selector = ask_card_of_partition(arena, connection, selector);
    /* A wake starts probes, which can outlast it, so they are waited for only if they must be. */
    struct query_result result = ask_query(arena, connection, (struct query){.parts = SLEEP_PARTS});
    if (awaits_probes(arena, &result.state, selector))
        result = ask_query(arena, connection, (struct query){SLEEP_PARTS, .wait = true});
    struct sleep_evidence evidence = sleep_evidence_of(&result);
    session_add_compositors_variables(arena, &evidence);
    connection_close(connection);

    bool names_process = operand_may_name_process(arena, &evidence.state, selector);
    struct gpus gpus = gpus_select(arena, &evidence.state, names_process ? NULL : selector);
    struct explanations explanations = {0};
    array_each (gpu, gpus)
        *array_add(arena, &explanations) = explain_gpu(arena, &evidence, gpu);
    if (names_process)
        keep_program(arena, &explanations, &evidence.holders,
                     text_trim(arena_text(arena, selector)));
    if (names_process && !explanations.count)
        gpus_fail_no_gpu_or_process(gpus, selector);
    cJSON *json = ENCODE_ARRAY(explanation, explanations);
    if (arguments->json)
        print_json(json);
    else if (template)
        json_each (item, json)
            print_formatted(template, item);
    else
        explanations_print(explanations, evidence.now_ms);
    cJSON_Delete(json);
    warn_if_replay(evidence.state.replay);
    return EXIT_YES;
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why each GPU is awake, and what would let it sleep",
    .operands = "[GPU]",
    .details = "It wakes no GPU and changes nothing. For an external GPU, it also says whether\n"
               "it is safe to unplug. A word that names no GPU is taken for the name of a\n"
               "process: whichgpu why firefox\n",
    .flags = {format_flags},
    .run = run,
};
