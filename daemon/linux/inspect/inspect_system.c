#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/devices/nodes.h"
#include "daemon/linux/files.h"
#include "daemon/linux/holders/pids.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#include <stdlib.h>

/* How the names of GPUs' files under /dev begin. */
static const char *const node_prefixes[] = {"renderD", "card", "nvidia",         "kfd",
                                            "dxg",     "mali", "nvmap",          "galcore",
                                            "kgsl-3d", "ctrl", "nvhost-ctrl-gpu"};

static const char *const container_variables[] = {"container", "KUBERNETES_SERVICE_HOST",
                                                  "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER",
                                                  "NVIDIA_VISIBLE_DEVICES"};
static const char *const container_groups[] = {"/docker", "kubepods", "/lxc", "libpod"};

/* Their packages are not installed with the tool of the system that they derive from. */
static const char *const fixed_images[] = {"nixos",   "guix",      "steamos", "ubuntu-core",
                                           "vanilla", "chimeraos", "endless", "opensuse-microos"};

/* A derived system has releases of its own, and may name the one that it is built on. */
static void read_os_release(struct arena *arena, struct inspection *found)
{
    static const char *const keys[] = {
        "UBUNTU_CODENAME=", "DEBIAN_CODENAME=", "VERSION_CODENAME=", "VERSION_ID="};
    char *text = arena_adopt(arena, file_load("/etc/os-release", 16 * KIB, NULL));
    if (!text)
        text = arena_adopt(arena, file_load("/usr/lib/os-release", 16 * KIB, NULL));
    found->distribution = parse_distribution(arena, text);
    for (size_t i = 0; i < COUNT(keys) && !found->release; i++) {
        struct texts words = parse_words(arena, parse_field(text, keys[i]));
        found->release = words.count ? words.items[0] : NULL;
    }
}

static bool is_gpu_file(const char *node)
{
    for (size_t i = 0; i < COUNT(node_prefixes); i++)
        if (text_starts_with(node, node_prefixes[i]))
            return true;
    return false;
}

/* A cardN is for the compositor alone, and ssh users never have it. */
static bool is_needed_for_compute(const char *node)
{
    if (!text_starts_with(node, "nvidia"))
        return !text_starts_with(node, "card");
    return node_is_nvidia_gpu(node) || text_equal(node, "nvidiactl") ||
           text_equal(node, "nvidia-uvm");
}

static void add_nodes(struct arena *arena, struct inspection *found,
                      const struct node_owners *owners, const char *folder)
{
    struct texts nodes = folder_list(arena, folder);
    array_each (node, nodes) {
        if (!is_gpu_file(*node))
            continue;
        const char *path = arena_printf(arena, "%s/%s", folder, *node);
        *array_add(arena, &found->device_files) = path;
        struct denied_node denied;
        if (!is_needed_for_compute(*node) || !denied_node_read(arena, path, &denied))
            continue;
        const struct scanned_gpu *gpu = node_owner(owners, *node);
        denied.gpu = gpu ? gpu->id : NULL;
        *array_add(arena, &found->denied_nodes) = denied;
    }
}

static bool is_wsl(const struct scan *scan)
{
    array_each (gpu, scan->gpus)
        if (driver_is(gpu->driver, "dxgkrnl"))
            return true;
    return file_exists("/dev", "dxg") || getenv("WSL_DISTRO_NAME") ||
           text_contains(file_line("/proc/sys/kernel", "osrelease").text, "microsoft");
}

static bool says_it_is_a_container(struct arena *arena)
{
    for (size_t i = 0; i < COUNT(container_variables); i++)
        if (text_from_environment(container_variables[i], NULL))
            return true;
    const char *groups = arena_adopt(arena, file_load("/proc/1/cgroup", 16 * KIB, NULL));
    for (size_t i = 0; i < COUNT(container_groups); i++)
        if (text_contains(groups, container_groups[i]))
            return true;
    return file_exists("/run", ".containerenv");
}

/*
 * Every WSL distribution has a PID namespace, and a machine built from a Docker image keeps its
 * /.dockerenv. So that file counts only with a second sign.
 */
static bool is_container(struct arena *arena, const struct scan *scan,
                         const struct inspection *found)
{
    bool lacks_files = false;
    array_each (gpu, scan->gpus)
        lacks_files |= gpu->driver && !gpu->guest && !found->device_files.count;
    bool has_namespace = !pids_are_the_hosts();
    return says_it_is_a_container(arena) || (has_namespace && !found->wsl) ||
           ((has_namespace || lacks_files) && file_exists("", ".dockerenv"));
}

static bool is_immutable(struct texts distribution)
{
    array_each (id, distribution)
        if (text_index(*id, fixed_images, COUNT(fixed_images)) >= 0)
            return true;
    return file_exists("/run", "ostree-booted");
}

void inspect_system(struct arena *arena, const struct scan *scan, struct inspection *found)
{
    struct node_owners owners = node_owners_read(arena, scan);
    found->device_files.known = found->denied_nodes.known = true;
    add_nodes(arena, found, &owners, "/dev");
    add_nodes(arena, found, &owners, "/dev/dri");
    add_nodes(arena, found, &owners, "/dev/nvgpu/igpu0");
    read_os_release(arena, found);
    found->wsl = is_wsl(scan);
    found->container = is_container(arena, scan, found);
    found->immutable = is_immutable(found->distribution);
}
