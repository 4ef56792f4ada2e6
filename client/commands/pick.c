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
    .details = "The best GPU is the fastest, as measured by `whichgpu bench` or else estimated\n"
               "from cores and clock. On battery, a GPU that is awake comes first. In a tie, the\n"
               "GPU with the fewest jobs and claims wins. It chooses only among the GPUs in\n"
               "CUDA_VISIBLE_DEVICES, wakes none, and claims none: `whichgpu run` does that.\n",
    .flags = {needs_flags, waiting_flags, format_flags},
    .run = pick,
};
