/* Rules about device files that do not exist, or that the caller was not given. */
#include "client/doctor/rules.h"

#include "protocol/drivers.h"

#include <string.h>

const char *vendor_device_file(const struct gpu *gpu)
{
    return *kernel_driver_files(driver_name(gpu->driver));
}

bool is_missing(const struct check *check, const char *file)
{
    struct texts files = check->inspection->device_files;
    return file && files.known && !texts_contain(files, file);
}

bool is_offered(const struct gpu *gpu)
{
    bool offered = false;
    api_each (api)
        offered |= gpu->devices[api].count > 0;
    return offered && !gpu->stale;
}

void advise_passing(struct check *check, const char *option)
{
    if (check->inspection->container) {
        say(check, "This is a container, and the GPU was not passed in, or only in part.");
        advise(check, "Start the container with the GPU, as with docker run %s.", option);
    } else {
        advise(check, "A container has to be started with it, as with docker run %s.", option);
    }
}

/* A job that was given some of the GPUs is not expected to have the others. */
static void lower_if_another_works(struct check *check)
{
    array_each (other, check->state->gpus)
        if (other != check->gpu && device_access_can_use(check->caller->access, other) &&
            (is_offered(other) || other->withheld != check->gpu->withheld))
            check->finding.severity = SEVERITY_NOTE;
}

bool cure_missing_nvidia_file(struct check *check)
{
    const struct gpu *gpu = check->gpu;
    const char *own = gpu->device_files.count ? gpu->device_files.items[0] : NULL;
    const char *needed[] = {"/dev/nvidiactl", own, NVIDIA_UVM_FILE};
    for (size_t i = 0; driver_is(gpu->driver, "nvidia") && i < COUNT(needed); i++) {
        if (!is_missing(check, needed[i]))
            continue;
        say(check, "The device file %s does not exist.", needed[i]);
        if (!check->inspection->container && !check->caller->has_program("nvidia-modprobe")) {
            advise(check, "Load nvidia_uvm. If the file does not appear, install nvidia-modprobe, "
                          "which makes it on first use.");
            add_step(check, "sudo modprobe nvidia_uvm");
            add_whichgpu_step(check, "refresh");
        } else if (!check->inspection->container) {
            advise(check, "Load nvidia_uvm and make the files, which nvidia-modprobe should do on "
                          "first use. If that fails, the kernel's log says why.");
            if (needed[i] == own)
                add_step(check, "sudo nvidia-modprobe -c %s", own + strlen(NVIDIA_FILE_PREFIX));
            else
                add_step(check, i ? "sudo nvidia-modprobe -u -c 0" : "sudo nvidia-modprobe -c 255");
            add_whichgpu_step(check, "refresh");
        } else if (text_equal(needed[i], NVIDIA_UVM_FILE)) {
            advise(check, "Have nvidia_uvm loaded on the host first.");
        }
        advise_passing(check, "--gpus all");
        return true;
    }
    return false;
}

/* NULL if it has one of its files. */
static const char *find_missing_file(const struct check *check)
{
    struct texts files = {0};
    for (const char *const *own = kernel_driver_files(driver_name(check->gpu->driver)); *own; own++)
        *array_add(check->arena, &files) = *own;
    if (!files.count)
        files = check->gpu->device_files;
    array_each (file, files)
        if (!is_missing(check, *file))
            return NULL;
    return files.count ? files.items[0] : NULL;
}

/* NVIDIA's files are made on first use, so the rules about CUDA judge them. */
void device_file_missing(struct check *check)
{
    const struct gpu *gpu = check->gpu;
    const char *file = find_missing_file(check);
    if (!file || driver_is(gpu->driver, "nvidia") || is_offered(gpu))
        return;
    say(check, "Its device file, %s, does not exist, so no program can use it.", file);
    if (text_equal(gpu->vendor_id, VENDOR_NVIDIA) && vendor_device_file(gpu))
        advise_passing(check, "--runtime nvidia");
    else if (driver_is(gpu->driver, "amdgpu"))
        advise_passing(check, "--device /dev/dri --device " KFD_FILE);
    else
        advise_passing(check, arena_printf(check->arena, "--device %s",
                                           vendor_device_file(gpu) ? file : "/dev/dri"));
    if (!check->inspection->container)
        advise(check, "Elsewhere the kernel makes the file: see that devtmpfs is mounted on /dev.");
    lower_if_another_works(check);
}

static bool rocm_offers(const struct check *check)
{
    array_each (device, check->gpu->devices[API_OPENCL]) {
        const struct runtime *runtime = array_find(check->state->runtimes, name, device->runtime);
        if (runtime && text_equal(runtime->vendor_id, VENDOR_AMD))
            return !check->gpu->stale;
    }
    return false;
}

static void describe_kfd(struct check *check)
{
    say(check, "ROCm cannot use it: " KFD_FILE " does not exist.");
    if (check->inspection->has_kfd) {
        advise_passing(check, "--device /dev/dri --device " KFD_FILE);
        return;
    }
    say(check, "The kernel has no KFD, which is ROCm's part of amdgpu.");
    advise(check, "Boot a kernel that was built with CONFIG_HSA_AMD.");
    if (can_change_host(check))
        add_step(check, "sudo dmesg | grep -i kfd");
}

void kfd_missing(struct check *check)
{
    if (driver_is(check->gpu->driver, "amdgpu") && is_missing(check, KFD_FILE) &&
        has_rocm(check->state) && !rocm_offers(check))
        describe_kfd(check);
}

/* Programs such as PyTorch include their own ROCm, which does not show up as a runtime. */
void kfd_left_out(struct check *check)
{
    if (driver_is(check->gpu->driver, "amdgpu") && is_missing(check, KFD_FILE) &&
        check->inspection->has_kfd && !rocm_offers(check))
        describe_kfd(check);
}

void gpu_withheld(struct check *check)
{
    if (!device_access_excludes(check->caller->access, check->gpu))
        return;
    say(check, "%s in a container or a batch job that was not given this GPU.",
        check->gpu->withheld ? "The daemon runs" : "You are");
    advise(check, "If you need it, ask for it when starting the container or the job.");
    lower_if_another_works(check);
}
