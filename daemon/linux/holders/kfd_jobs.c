/* amdkfd's list of ROCm processes, which shows every user's and needs no privilege. */
#include "daemon/platform.h"

#include "daemon/linux/devices/kfd.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"

/* On an APU a process may compute with no video memory at all. */
static bool has_queue(struct arena *arena, const char *process, double gpu_id)
{
    struct texts queues = folder_list(arena, path_of("%s/queues", process).text);
    array_each (queue, queues)
        if (file_number(path_of("%s/queues/%s", process, *queue).text, "gpuid") == gpu_id)
            return true;
    return false;
}

/* A ROCm program opens every GPU, but computes only where it has memory or a queue. */
static struct holder_list read_jobs(struct arena *arena, struct texts pids, double gpu_id)
{
    struct holder_list jobs = {0};
    array_each (pid, pids) {
        struct path process = path_of(KFD_PROCESSES "/%s", *pid);
        struct number number = count_of(parse_number(*pid));
        double bytes = file_number(process.text, path_of("vram_%.0f", gpu_id).text);
        if (number.known && (bytes > 0 || has_queue(arena, process.text, gpu_id)))
            *array_add(arena, &jobs) = (struct holder){
                .pid = (int64_t)number.value, .memory_bytes = count_of(bytes), .computes = true};
    }
    return jobs;
}

static void add_job(struct arena *arena, struct gpu_sample *sample, const struct holder *job)
{
    sample->has_context = true;
    struct holder *known = holders_find(sample->processes, job->pid);
    if (known)
        known->memory_bytes = number_of(known->memory_bytes.value + job->memory_bytes.value);
    else
        *array_add(arena, &sample->processes) = *job;
}

struct gpu_samples platform_jobs(struct arena *arena, const struct scan *scan)
{
    struct gpu_samples samples = {0};
    struct texts pids = folder_list(arena, KFD_PROCESSES);
    bool listed = file_last_error() == 0;
    array_each (gpu, scan->gpus) {
        if (!driver_is(gpu->driver, "amdgpu"))
            continue;
        struct gpu_sample *sample = array_add(arena, &samples);
        *sample = (struct gpu_sample){
            .id = gpu->id, .answered = true, .processes.known = listed && gpu->rocm.known};
        array_each (partition, gpu->rocm) {
            struct holder_list jobs = read_jobs(arena, pids, partition->kfd_id.value);
            array_each (job, jobs)
                add_job(arena, sample, job);
        }
    }
    return samples;
}
