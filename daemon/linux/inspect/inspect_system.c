#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/devices/nodes.h"
#include "daemon/linux/files.h"
#include "daemon/linux/holders/pids.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#include <grp.h>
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

static struct texts read_distribution(struct arena *arena)
{
    char *text = file_load("/etc/os-release", 16 * KIB, NULL);
    if (!text)
        text = file_load("/usr/lib/os-release", 16 * KIB, NULL);
    return parse_distribution(arena, arena_adopt(arena, text));
}

static const char *read_group(struct arena *arena, const char *path)
{
    struct stat status;
    struct group entry;
    struct group *found = NULL;
    char strings[64 * KIB];
    if (file_status(path, &status))
        getgrgid_r(status.st_gid, &entry, strings, sizeof strings, &found);
    return found ? arena_text(arena, found->gr_name) : NULL;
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
        if (!is_needed_for_compute(*node) || !file_is_denied(folder, *node))
            continue;
        const struct scanned_gpu *gpu = node_owner(owners, *node);
        *array_add(arena, &found->denied_nodes) =
            (struct denied_node){path, read_group(arena, path), gpu ? gpu->id : NULL};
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
    found->distribution = read_distribution(arena);
    found->wsl = is_wsl(scan);
    found->container = is_container(arena, scan, found);
    found->immutable = is_immutable(found->distribution);
}
