/* The packages that give a driver or a library, on each distribution. */
#include "client/doctor/packages.h"

#include "client/terminal/quote.h"

static const struct {
    const char *id, *installer, *reinstaller;
} distributions[] = {
    [UBUNTU] = {"ubuntu", "apt install", "apt reinstall"},
    [DEBIAN] = {"debian", "apt install", "apt reinstall"},
    [FEDORA] = {"fedora", "dnf install", "dnf reinstall"},
    [ARCH] = {"arch", "pacman -S", "pacman -S"},
};

#define OLD_INTEL (RELEASE_OLD_INTEL_OPENCL | RELEASE_OLDER_INTEL_OPENCL)

static const struct {
    const char *number, *code_name;
    enum distribution distribution;
    unsigned traits;
} releases[] = {
    {"11", "bullseye", DEBIAN, RELEASE_OLD_MESA | OLD_INTEL | RELEASE_OLD_NVIDIA},
    {"12", "bookworm", DEBIAN, RELEASE_OLD_MESA | OLD_INTEL},
    {"13", "trixie", DEBIAN, RELEASE_NO_INTEL_OPENCL},
    {"20.04", "focal", UBUNTU, RELEASE_OLD_MESA | OLD_INTEL | RELEASE_OLDEST_INTEL_OPENCL},
    {"22.04", "jammy", UBUNTU, RELEASE_OLD_MESA | OLD_INTEL},
    {"24.04", "noble", UBUNTU, RELEASE_OLD_INTEL_OPENCL},
};

#define MESA "mesa-vulkan-drivers"

/* Packages are in the order of `distributions`. NVIDIA's depend on the driver that is installed. */
static const struct {
    const char *name, *packages[COUNT(distributions)];
} catalog[] = {
    [NVIDIA_DRIVER] = {.name = "NVIDIA's driver"},
    [CUDA_LIBRARY] = {.name = "NVIDIA's CUDA driver library"},
    [NVIDIA_OPENCL] = {.name = "NVIDIA's OpenCL driver"},
    [NVIDIA_VULKAN] = {.name = "NVIDIA's Vulkan driver"},
    [INTEL_OPENCL] = {"Intel's compute runtime",
                      {"intel-opencl-icd", "intel-opencl-icd", "intel-compute-runtime",
                       "intel-compute-runtime"}},
    [MESA_OPENCL] = {"Mesa's OpenCL driver",
                     {"mesa-opencl-icd", "mesa-opencl-icd", "mesa-libOpenCL", "opencl-mesa"}},
    [CPU_OPENCL] = {"PoCL, which runs on the CPU",
                    {"pocl-opencl-icd", "pocl-opencl-icd", "pocl", "pocl"}},
    [INTEL_VULKAN] = {"Mesa's Vulkan driver", {MESA, MESA, MESA, "vulkan-intel"}},
    [RADEON_VULKAN] = {"Mesa's Vulkan driver", {MESA, MESA, MESA, "vulkan-radeon"}},
    [NOUVEAU_VULKAN] = {"Mesa's Vulkan driver, 24.1 or later",
                        {MESA, MESA, MESA, "vulkan-nouveau"}},
    [MESA_VULKAN] = {"Mesa's Vulkan driver", {MESA, MESA, MESA, "vulkan-driver"}},
    [VULKAN_LOADER_LIBRARY] = {"the Vulkan loader",
                               {"libvulkan1", "libvulkan1", "vulkan-loader", "vulkan-icd-loader"}},
    [OPENCL_LOADER_LIBRARY] = {"the OpenCL loader",
                               {"ocl-icd-libopencl1", "ocl-icd-libopencl1", "ocl-icd", "ocl-icd"}},
};

/* The list goes from the system's own name to its ancestors', so Mint is Ubuntu before Debian. */
static enum distribution find_distribution(const struct check *check)
{
    /* These name Fedora as their ancestor, but lack its packages. */
    static const char *const others[] = {"rhel", "centos", "amzn", "ol"};
    array_each (id, check->inspection->distribution) {
        if (check->inspection->immutable || text_index(*id, others, COUNT(others)) >= 0)
            break;
        for (enum distribution each = UBUNTU; each < OTHER_DISTRIBUTION; each++)
            if (text_equal(*id, distributions[each].id))
                return each;
    }
    return OTHER_DISTRIBUTION;
}

bool release_has(const struct check *check, enum release_trait trait)
{
    const char *release = check->inspection->release;
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].distribution == find_distribution(check) &&
            (text_equal(release, releases[i].number) || text_equal(release, releases[i].code_name)))
            return releases[i].traits & trait;
    return false;
}

/* NULL where NVIDIA's software comes from the distribution, whose packages would break it
 * elsewhere. */
static const char *nvidia_supplier(const struct check *check, enum software software)
{
    if (software > NVIDIA_OPENCL)
        return NULL;
    if (check->inspection->wsl)
        return "comes from NVIDIA's driver for Windows, if at all: install or update that there";
    if (check->inspection->container && software == NVIDIA_DRIVER)
        return "has to be installed on the host, not in this container";
    if (check->inspection->container || (check->gpu && gpu_driver_is_unseen(check->gpu)))
        return "has to come from the host: start the container with the GPU, as with docker run "
               "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=all";
    return check->gpu && is_soc(check->gpu) ? "comes with Jetson Linux (JetPack): install that"
                                            : NULL;
}

static struct offer find_offer(const struct check *check, enum software software)
{
    enum distribution distribution = find_distribution(check);
    struct offer offer = {0};
    if (nvidia_supplier(check, software))
        return offer;
    if (software == NVIDIA_DRIVER)
        return offer_nvidia_driver(check, distribution);
    if (software <= NVIDIA_OPENCL)
        return offer_nvidia_library(check, distribution, software);
    if (software == NOUVEAU_VULKAN && release_has(check, RELEASE_OLD_MESA))
        offer.source = "backports or a later release, since this one's Mesa is too old";
    else if (distribution != OTHER_DISTRIBUTION)
        *array_add(check->arena, &offer.packages) = catalog[software].packages[distribution];
    return offer;
}

/* As words for a shell. */
static const char *join(struct arena *arena, struct texts packages)
{
    const char *text = NULL;
    array_each (package, packages) {
        const char *word = arena_adopt(arena, shell_quote(*package));
        text = text ? arena_printf(arena, "%s %s", text, word) : word;
    }
    return text;
}

static void add_package_step(struct check *check, struct offer offer)
{
    enum distribution distribution = find_distribution(check);
    const char *verb = offer.is_installed ? distributions[distribution].reinstaller
                                          : distributions[distribution].installer;
    add_command(check, arena_printf(check->arena, "%s%s %s", check->caller->is_root ? "" : "sudo ",
                                    verb, join(check->arena, offer.packages)));
}

const char *package_name(const struct check *check, enum software software)
{
    const char *packages = join(check->arena, find_offer(check, software).packages);
    const char *name = catalog[software].name;
    return packages ? arena_printf(check->arena, "%s (%s)", name, packages) : name;
}

/* Installing NVIDIA's driver replaces nouveau, and any other copy of its own. */
static bool may_replace_driver(const struct check *check)
{
    array_each (gpu, check->state->gpus)
        if (driver_is(gpu->driver, "nouveau") || driver_is(gpu->driver, "nvidia"))
            return true;
    return check->inspection->modinfo_failed;
}

void advise_install(struct check *check, enum software software)
{
    if (nvidia_supplier(check, software)) {
        advise(check, "%s %s.", catalog[software].name, nvidia_supplier(check, software));
        return;
    }
    struct offer offer = find_offer(check, software);
    bool in_words = software == NVIDIA_DRIVER && may_replace_driver(check);
    bool by_tool = software == NVIDIA_DRIVER && find_distribution(check) == UBUNTU;
    const char *name = !in_words                         ? catalog[software].name
                       : by_tool && offer.packages.count ? "NVIDIA's driver with ubuntu-drivers"
                                                         : package_name(check, software);
    advise(check, "%s %s%s%s.", offer.is_installed ? "Reinstall" : "Install", name,
           offer.source ? ", from " : "", offer.source ? offer.source : "");
    if (check->inspection->immutable)
        advise(check, "This system is immutable: add that to its image or its configuration.");
    if (!offer.packages.count || in_words)
        return;
    add_package_step(check, offer);
    if (by_tool)
        add_step(check, "sudo ubuntu-drivers install");
}

void add_reinstall_step(struct check *check, enum software software)
{
    struct offer offer = find_offer(check, software);
    offer.is_installed = true;
    if (offer.packages.count)
        add_package_step(check, offer);
}
