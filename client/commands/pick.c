#include "client/commands/choice.h"
#include "client/terminal/output.h"

static int pick(const struct arguments *arguments)
{
    const char *template = flag_format(arguments, &gpu_schema);
    only_undo(arguments->arena);
    struct choice choice = choice_make(arguments, TO_ADVISE);
    cJSON *gpus = cJSON_CreateArray();
    array_each (chosen, choice.chosen) {
        /* Figures are asked for only when they matter, so they are no part of the answer. */
        struct gpu gpu = *chosen->gpu;
        gpu.live = NULL;
        json_append(gpus, ENCODE(gpu, &gpu));
    }
    if (arguments->json)
        print_json(flag_given(arguments, "--count") ? gpus : json_first(gpus));
    else
        json_each (gpu, gpus)
            print_formatted(template ? template : "{id}", gpu);
    cJSON_Delete(gpus);
    choice_free(&choice);
    return EXIT_YES;
}

const struct command pick_command = {
    .name = "pick",
    .summary = "Print the id of the best GPU for a job",
    .details = "The best GPU has the fewest jobs and claims, and of those it is the fastest,\n"
               "as measured by `whichgpu bench` or else estimated. On battery, a GPU that is\n"
               "awake comes first. It chooses only among the GPUs in CUDA_VISIBLE_DEVICES,\n"
               "wakes none, and claims none: `whichgpu run` does that.\n",
    .flags = {needs_flags, waiting_flags, format_flags},
    .run = pick,
};
