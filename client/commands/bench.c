#include "client/bench/bench.h"
#include "client/arguments/gpu_operand.h"
#include "client/commands/attempt.h"
#include "client/commands/needs.h"
#include "client/render/benchmark.h"
#include "client/terminal/output.h"
#include "protocol/times.h"

#include <signal.h>
#include <stdlib.h>

#define USUAL_DURATION_MS (4 * SECOND_MS)
#define USUAL_TIMEOUT_MS (30 * SECOND_MS)

struct bench {
    const struct arguments *arguments;
    struct helper_options options;
    enum tristate busy; /* of the GPU that is being measured */
    struct measurements results;
    const char *not_kept; /* why the daemon lacks some of the results */
};

static struct tasks plan_tasks(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    struct needs needs = needs_parse(arguments);
    if (needs.rocm)
        fail(EXIT_USAGE, "bench cannot measure through ROCm, but it can through its OpenCL");
    if (needs.api && !apis[needs.api].bench)
        fail(EXIT_USAGE, "bench cannot measure with --api %s", KEYWORD(api, needs.api));
    struct connection *connection = daemon_connect(arguments);
    const struct state *state = ASK(arena, connection, state, "state", params_with("wait", true));
    if (state->replay)
        fail(EXIT_NO, "this daemon plays a recording, whose GPUs cannot be measured");
    if (plan_needs_wake(arena, state, selector))
        state = ask_after_wake(arena, connection, state);
    connection_close(connection);

    struct plan plan = plan_create(allocation_read(arena, state, getenv), needs.api, selector);
    if (selector && !plan.tasks.count && !plan.left_out.count) {
        if (text_contains(selector, "cpu") && state_has_deferred(state))
            fail(EXIT_NO, "OpenCL's CPU devices are not known: " WAKE_ADVICE);
        gpus_fail_unmatched(plan.devices, selector);
    }
    array_each (message, plan.left_out)
        complain("left out %s", *message);
    if (!plan.tasks.count)
        fail(EXIT_NO, "nothing to measure; `whichgpu doctor` may say why");
    return plan.tasks;
}

static enum tristate ask_if_busy(const struct arguments *arguments, const struct gpu *gpu)
{
    struct connection *connection = daemon_find(arguments);
    if (!connection)
        return UNKNOWN;
    struct query_result result;
    struct query query = {BIT(PART_JOBS) | BIT(PART_WHO_BRIEF), .must_know = true};
    query_try(arguments->arena, connection, query, NO_DEADLINE, &result);
    connection_close(connection);
    const struct gpu *now = result.stuck ? NULL : state_gpu(&result.state, gpu->id);
    enum tristate busy = now ? now->busy : UNKNOWN;
    if (busy == YES)
        busy_warn(gpu, result.who);
    return busy;
}

/* If the daemon has gone, or refuses the result, it is still printed. */
static void keep(struct bench *bench, const struct measurement *result)
{
    struct connection *connection = daemon_find(bench->arguments);
    enum outcome outcome = DISCONNECTED;
    cJSON *state = NULL;

    if (connection) {
        cJSON *params = cJSON_CreateObject();
        json_append(json_set(params, "results", cJSON_CreateArray()), ENCODE(measurement, result));
        outcome = connection_try_call(connection, "measured", params, NO_DEADLINE, &state);
        connection_close(connection);
        cJSON_Delete(state);
    }
    if (outcome != ARRIVED)
        bench->not_kept = outcome == REFUSED ? "the system's daemon stores only root's"
                                             : "the daemon no longer answers";
}

static void run_task(struct bench *bench, const struct task *task)
{
    struct measurement result = {0};
    const char *error = helper_run(bench->arguments->arena, task, bench->options, &result);
    progress_clear();
    if (error && !helper_stop_signal())
        complain("could not measure %s through %s: %s", task->gpu->name,
                 apis[task->runtime->api].title, error);
    if (error)
        return;

    result.busy = bench->busy;
    *array_add(bench->arguments->arena, &bench->results) = result;
    if (gpu_cuda(task->gpu) && gpu_cuda(task->gpu)->instances.count)
        bench->not_kept = "a MIG partition is not its whole GPU";
    else
        keep(bench, &result);
}

static void print_results(const struct bench *bench)
{
    if (bench->arguments->json) {
        cJSON *results = ENCODE_ARRAY(measurement, bench->results);
        print_json_and_free(results);
    } else if (bench->results.count) {
        chart_print(bench->results);
    }
    if (bench->not_kept)
        complain("results were not kept: %s", bench->not_kept);
}

static int run(const struct arguments *arguments)
{
    struct bench bench = {.arguments = arguments, .options.show_progress = progress_show};
    bench.options.duration_ms = flag_duration_ms(arguments, "--duration", USUAL_DURATION_MS);
    bench.options.timeout_ms = flag_duration_ms(arguments, "--timeout", USUAL_TIMEOUT_MS);

    struct tasks tasks = plan_tasks(arguments);
    for (size_t i = 0; i < tasks.count && !helper_stop_signal(); i++) {
        const struct task *task = &tasks.items[i];
        /* Only once for each GPU: before its second task, the load would be that of the first. */
        if (!i || task[-1].gpu != task->gpu)
            bench.busy = task->is_gpu ? ask_if_busy(arguments, task->gpu) : UNKNOWN;
        run_task(&bench, task);
    }
    print_results(&bench);

    /* Ending by the same signal tells a shell's loop to stop too. */
    if (helper_stop_signal()) {
        output_flush();
        raise(helper_stop_signal());
    }
    return bench.results.count == tasks.count ? EXIT_YES : EXIT_NO;
}

static const struct flag flags[] = {
    {"--api", "cuda|opencl", "measure through this API only"},
    {"--duration", "TIME", "how long to measure each device and API (default 4s)"},
    {"--timeout", "TIME", "extra time before a driver counts as hung (default 30s)"},
    {0},
};

const struct command bench_command = {
    .name = "bench",
    .summary = "Measure bandwidth and FLOP/s, through CUDA and OpenCL",
    .operands = "[GPU]",
    .details = "If no GPU is named, it measures every device, including OpenCL's CPU devices\n"
               "(name those as `cpu`). It wakes the GPUs that it measures. The daemon keeps the\n"
               "results for `pick` and `split` until the driver changes.\n",
    .flags = {flags},
    .run = run,
};
