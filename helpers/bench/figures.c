/* The five figures. Each is timed, and then what the device produced is checked. */
#include "helpers/bench/measure.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <string.h>

#define FIGURE_COUNT 5
#define LARGEST_BUFFER (256 * MIB)
#define SMALLEST_BUFFER MIB
#define MOST_COPIES 4096
#define MOST_ROUNDS 32768 /* keeps every sum below 2^24, where a float is exact */
#define SEED_RANGE 251    /* a prime, so that neighbouring groups differ */

static struct {
    struct bench_progress *reply;
    double seconds; /* per figure */
    void *host;
    size_t bytes;
    void (*transfer)(size_t bytes);
    enum precision precision;
    size_t threads;
    unsigned rounds; /* of the latest run */
} bench;

static const struct figure *measure(const char *name, struct work work)
{
    bench.reply->step = name;
    reply_send();
    struct figure figure = timing_measure(&work, bench.seconds);
    return COPY(&reply_arena, figure, &figure);
}

static void run_transfers(unsigned count)
{
    while (count--)
        bench.transfer(bench.bytes);
    device_finish();
}

/* `passes` is how many times each byte crosses the memory bus. */
static const struct figure *measure_transfer(const char *name, void (*transfer)(size_t), int passes)
{
    bench.transfer = transfer;
    return measure(name, (struct work){run_transfers, passes * (double)bench.bytes, MOST_COPIES});
}

/* Every word differs, and differs from what an earlier benchmark left on the device. */
static uint64_t pattern(uint64_t salt, size_t index)
{
    return (salt + index) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The data makes one round trip through all three, so one comparison checks them all. */
static void measure_bandwidth(struct measurement *result)
{
    uint64_t *words = bench.host;
    uint64_t salt = (uint64_t)wall_clock_ms();
    size_t count = bench.bytes / sizeof *words;

    for (size_t i = 0; i < count; i++)
        words[i] = pattern(salt, i);
    result->host_to_device = measure_transfer("host_to_device", device_upload, 1);
    result->on_device = measure_transfer("on_device", device_copy, 2); /* read and written */
    memset(words, 0, bench.bytes);
    result->device_to_host = measure_transfer("device_to_host", device_download, 1);

    for (size_t i = 0; i < count; i++)
        if (words[i] != pattern(salt, i))
            reply_error(RUNTIME_FAILED, "the data came back changed, at byte %zu",
                        i * sizeof *words);
}

static void run_rounds(unsigned rounds)
{
    bench.rounds = rounds;
    device_compute(bench.precision, bench.threads, rounds);
    device_finish();
}

static void write_seeds(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bench.precision == FP32)
            ((float *)bench.host)[i] = (float)(i % SEED_RANGE);
        else
            ((double *)bench.host)[i] = (double)(i % SEED_RANGE);
    }
}

/* The sums are exact, so a single skipped step is detected. */
static void check_sums(const char *figure, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double sum = bench.precision == FP32 ? ((float *)bench.host)[i] : ((double *)bench.host)[i];
        size_t expected =
            CHAINS * (i % SEED_RANGE + (size_t)bench.rounds * STEPS) + CHAINS * (CHAINS - 1) / 2;
        if (sum != (double)expected)
            reply_error(RUNTIME_FAILED, "the %s kernel computed %.9g instead of %zu", figure, sum,
                        expected);
    }
}

static const struct figure *measure_arithmetic(const char *figure, struct capacity device,
                                               enum precision precision)
{
    size_t lanes = device.lanes[precision];
    size_t thread_bytes = lanes * (precision == FP32 ? sizeof(float) : sizeof(double));

    if (!lanes)
        return NULL;
    bench.precision = precision;
    bench.threads = device.units * THREADS_PER_UNIT;
    if (bench.threads > bench.bytes / thread_bytes)
        bench.threads = bench.bytes / thread_bytes;

    write_seeds(bench.threads * lanes);
    device_upload(bench.threads * thread_bytes);
    double operations = 2.0 * CHAINS * STEPS * (double)(bench.threads * lanes);
    const struct figure *rate = measure(figure, (struct work){run_rounds, operations, MOST_ROUNDS});
    device_download(bench.threads * thread_bytes);
    device_finish();
    check_sums(figure, bench.threads * lanes);
    return rate;
}

void figures_measure(struct bench_progress *reply, struct capacity device, double seconds)
{
    bench.reply = reply;
    bench.seconds = seconds / FIGURE_COUNT;
    bench.bytes = LARGEST_BUFFER;
    while (bench.bytes > device.largest_buffer && bench.bytes > SMALLEST_BUFFER)
        bench.bytes /= 2;
    bench.host = device_allocate(bench.bytes);

    measure_bandwidth(&reply->result);
    reply->result.fp32 = measure_arithmetic("fp32", device, FP32);
    reply->result.fp64 = measure_arithmetic("fp64", device, FP64);
}
