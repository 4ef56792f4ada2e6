/* Rules about which CUDA library the loader finds. */
#include "client/doctor/rules.h"

bool cuda_failed_with(const struct runtime *cuda, int code)
{
    return cuda->status == RUNTIME_FAILED && number_or(cuda->code, 0) == code;
}

static bool is_compat(const char *library)
{
    return text_contains(library, "/compat");
}

bool container_lacks_gpu(const struct check *check)
{
    return check->inspection->container && driver_is(check->gpu->driver, "nvidia") &&
           is_missing(check, "/dev/nvidiactl");
}

/* A copy from another release would fail too, and on the loader's path would hide the right one. */
static const char *real_copy(const struct check *check)
{
    const char *module = check->inspection->nvidia_loaded;
    array_each (copy, check->inspection->cuda_copies)
        if (!copy->stub && !is_compat(copy->path) &&
            (!copy->version || !module || text_equal(copy->version, module)))
            return copy->path;
    return NULL;
}

static void add_loader_folder(struct check *check, const char *folder)
{
    if (variable_lists(check, "LD_LIBRARY_PATH", folder) && !check->evidence->under_systemd) {
        advise(check, "Stop the daemon; the next command starts it with your LD_LIBRARY_PATH.");
        add_restart_step(check);
    } else if (check->inspection->immutable) {
        advise_library_path(check, folder);
        add_restart_with_step(check, "LD_LIBRARY_PATH");
    } else {
        advise(check, "Add its folder to the loader's path, for every program.");
        add_write_step(check, "/etc/ld.so.conf.d/libcuda.conf", folder);
        add_step(check, "sudo ldconfig");
        add_whichgpu_step(check, "refresh");
    }
}

void put_on_loader_path(struct check *check, const char *copy)
{
    const char *folder = folder_of(check, copy);
    const char *wanted = arena_printf(check->arena, "%s/libcuda.so.1", folder);
    if (!text_equal(copy, wanted)) {
        say(check, "There is a copy at %s, but it has no link of that name.", copy);
        advise(check, "Make the link.");
        add_step(check, "sudo ln -sf %s %s", copy, wanted);
    } else if (variable_lists(check, "LD_LIBRARY_PATH", folder)) {
        check->finding.severity = SEVERITY_WARNING;
        say(check, "A copy, %s, is in your LD_LIBRARY_PATH but not in the daemon's.", copy);
    } else {
        say(check, "There is a copy outside the loader's path, at %s.", copy);
    }
    add_loader_folder(check, folder);
}

void cuda_library_missing(struct check *check)
{
    const char *copy = real_copy(check);
    if (check->runtime->status != RUNTIME_ABSENT)
        return;
    say(check, "CUDA programs cannot use it: the loader finds no %s.",
        or_unknown(check->runtime->library));
    if (is_macos(check) && copy) {
        say(check, "There is a copy outside the loader's path, at %s.", copy);
        advise(check, "Link it to where programs look.");
        add_step(check, "sudo mkdir -p /usr/local/cuda/lib");
        add_step(check, "sudo ln -s %s /usr/local/cuda/lib/libcuda.dylib", copy);
        add_whichgpu_step(check, "refresh");
    } else if (is_macos(check)) {
        check->finding.severity = SEVERITY_NOTE;
        advise(check, "Install NVIDIA's CUDA Driver for Mac, which runs on macOS up to 10.13.");
    } else if (container_lacks_gpu(check)) {
        cure_missing_nvidia_file(check);
        advise(check, "That also brings the host's libcuda.");
    } else if (copy) {
        put_on_loader_path(check, copy);
    } else {
        advise_install(check, CUDA_LIBRARY);
    }
}

bool drop_from_loader_path(struct check *check, const char *library)
{
    const char *folder = folder_of(check, library);
    const char *rest = variable_without(check, "LD_LIBRARY_PATH", folder);
    if (!rest)
        return false;
    advise(check, "Take %s out of LD_LIBRARY_PATH, here and wherever it is set.", folder);
    add_step(check, *rest ? "export LD_LIBRARY_PATH=%s" : "unset LD_LIBRARY_PATH", rest);
    add_restart_step(check);
    return true;
}

void put_first_on_library_path(struct check *check, const char *copy)
{
    advise_library_path(check, folder_of(check, copy));
    add_restart_with_step(check, "LD_LIBRARY_PATH");
}

void cure_jetson(struct check *check)
{
    advise(check, "Use the CUDA library of Jetson Linux (JetPack), not a desktop driver's, as a "
                  "member of the groups video and render.");
    const char *copy = real_copy(check);
    if (check->runtime->library_version && copy) {
        say(check, "The loaded library, %s, is a desktop driver's.",
            or_unknown(check->runtime->path));
        put_first_on_library_path(check, copy);
    }
}

/* A compatibility copy is newer than the module by design, so no reboot brings the two together. */
bool cure_wrong_copy(struct check *check, const char *module)
{
    const char *loaded = or_unknown(check->runtime->path);
    const struct cuda_copy *right = array_find(check->inspection->cuda_copies, version, module);
    bool compat = is_compat(loaded) || cuda_failed_with(check->runtime, CUDA_NO_COMPAT);
    if (compat)
        advise(check, "Use the driver's own libcuda, not a newer or compatibility copy "
                      "(cuda-compat), which works only on data-center GPUs under certain drivers.");
    if (!right)
        return compat && (drop_from_loader_path(check, loaded) || is_compat(loaded) ||
                          check->inspection->container);

    const char *folder = folder_of(check, right->path);
    const char *link = arena_printf(check->arena, "%s/libcuda.so.1", folder);
    say(check, "The module's own library is at %s.", right->path);
    if (!text_equal(link, right->path)) {
        advise(check, "Point libcuda.so.1 at it. Then remove the package that brought the other "
                      "copy, or ldconfig may undo that.");
        add_step(check, "sudo ln -sf %s %s", right->path, link);
    }
    if (check->caller->same_file(folder, folder_of(check, loaded)))
        add_whichgpu_step(check, "refresh");
    else
        put_first_on_library_path(check, right->path);
    return true;
}

/* The daemon may have been started before the stub was put on the caller's path. */
void cuda_stub(struct check *check)
{
    const char *stub = check->caller->cuda_library;
    if (cuda_failed_with(check->runtime, CUDA_STUB))
        stub = or_unknown(check->runtime->path);
    else if (!text_contains(stub, "/stubs/"))
        return;
    say(check,
        "The CUDA library that programs load, %s, is the toolkit's stub: it is only for "
        "linking, and cannot use a GPU.",
        stub);
    if (container_lacks_gpu(check))
        cure_missing_nvidia_file(check);
    if (!drop_from_loader_path(check, stub)) {
        advise(check, "Remove the link, or the entry in /etc/ld.so.conf.d or LD_LIBRARY_PATH, "
                      "that leads to it. Then restart the daemon.");
        add_step(check, "sudo ldconfig");
        add_restart_step(check);
    }
}
