/*
 * NVIDIA's driver comes in series that conflict, such as Ubuntu's 580 and 580-server, and from
 * several sources. A package of another series or version would replace the driver that works.
 */
#include "client/doctor/packages.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const struct {
    const char *source;
    const char *first_chip, *first_too_new;   /* what its usual packages can drive */
    const char *before_version;               /* in the name of one version of a package */
    const char *core[4];                      /* patterns for the packages that tell the series */
    const char *libraries[NVIDIA_OPENCL + 1]; /* the series goes in place of the "*" */
} distributions[] = {
    [UBUNTU] = {"the restricted component",
                FIRST_MAXWELL,
                NULL,
                "=",
                {"nvidia-kernel-common*", "nvidia-d[kr]*", "nvidia-utils*", "libnvidia-compute*"},
                {NULL, "libnvidia-compute*", "libnvidia-gl*", "libnvidia-compute*"}},
    [DEBIAN] = {"the non-free component",
                FIRST_MAXWELL,
                FIRST_BLACKWELL,
                "=",
                {"nvidia*-alternative", "nvidia*-kernel-dkms", "nvidia*-driver"},
                {NULL, "libnvidia*-cuda1", "nvidia*-vulkan-icd", "nvidia*-opencl-icd"}},
    [FEDORA] = {"RPM Fusion's nonfree repository",
                FIRST_TURING,
                NULL,
                "-",
                {"xorg-x11-drv-nvidia*"},
                {NULL, "xorg-x11-drv-nvidia*-cuda", "xorg-x11-drv-nvidia*-libs",
                 "xorg-x11-drv-nvidia*-cuda"}},
    [ARCH] = {"the extra repository",
              FIRST_TURING,
              NULL,
              "=",
              {"nvidia-utils"},
              {NULL, "nvidia-utils", "nvidia-utils", "opencl-nvidia"}},
};

static bool fits(const char *pattern, const char *text)
{
    return pattern && text && fnmatch(pattern, text, 0) == 0;
}

/* NULL unless the usual packages lack this chip. */
static const char *unusual_source(const struct check *check, enum distribution distribution)
{
    const char *chip = check->gpu->device_id;
    if (chip && strcmp(chip, FIRST_MAXWELL) < 0)
        return "the legacy branch (470, 390 or 340) that has this chip, if your system still "
               "offers it";
    if (!chip || distribution == OTHER_DISTRIBUTION)
        return NULL;
    const char *too_new = distributions[distribution].first_too_new;
    if (strcmp(chip, distributions[distribution].first_chip) < 0)
        return "the 580xx packages, since later branches have dropped this chip";
    if (too_new && strcmp(chip, too_new) >= 0)
        return "NVIDIA's own repository, since this chip needs its open module, 570 or later";
    if (release_has(check, RELEASE_OLD_NVIDIA) && strcmp(chip, FIRST_HOPPER) >= 0)
        return "NVIDIA's own repository, since this release's may be too old for this chip";
    return NULL;
}

/* The package that follows the running kernel's flavor; NULL for any kernel but the release's own.
 */
static const char *debian_headers(const struct check *check)
{
    static const char *const flavors[] = {"cloud-amd64", "rt-amd64", "amd64",
                                          "cloud-arm64", "rt-arm64", "arm64"};
    const char *kernel = check->inspection->kernel;
    for (size_t i = 0; i < COUNT(flavors) && !text_contains(kernel, "bpo"); i++)
        if (fits(arena_printf(check->arena, "*-%s", flavors[i]), kernel))
            return arena_printf(check->arena, "linux-headers-%s", flavors[i]);
    return NULL;
}

static const char *arch_kernel(const struct check *check)
{
    static const struct {
        const char *release, *package;
    } kernels[] = {{"*-lts", "linux-lts"},
                   {"*-zen", "linux-zen"},
                   {"*-hardened", "linux-hardened"},
                   {"*-arch*[0-9]", "linux"}};
    const char *package = check->inspection->kernel_package;
    for (size_t i = 0; i < COUNT(kernels) && !package; i++)
        if (fits(kernels[i].release, check->inspection->kernel))
            package = kernels[i].package;
    return package;
}

static struct texts list(const struct check *check, const char *a, const char *b, const char *c)
{
    const char *all[] = {a, b, c};
    struct texts names = {0};
    for (size_t i = 0; i < COUNT(all) && all[i]; i++)
        *array_add(check->arena, &names) = all[i];
    return names;
}

struct offer offer_nvidia_driver(const struct check *check, enum distribution distribution)
{
    struct offer offer = {.source = unusual_source(check, distribution)};
    if (offer.source || distribution == OTHER_DISTRIBUTION)
        return offer;
    offer.source = distributions[distribution].source;
    const char *kernel = arch_kernel(check);
    if (distribution == UBUNTU)
        offer.packages = list(check, "ubuntu-drivers-common", NULL, NULL);
    else if (distribution == FEDORA)
        offer.packages = list(check, "akmod-nvidia", "xorg-x11-drv-nvidia-cuda", NULL);
    else if (distribution == DEBIAN && debian_headers(check))
        offer.packages = list(check, debian_headers(check), "nvidia-driver", "libcuda1");
    else if (distribution == DEBIAN)
        offer.source = "the non-free component (nvidia-driver), with this kernel's headers";
    else if (text_equal(kernel, "linux"))
        offer.packages = list(check, "nvidia-open", "nvidia-utils", NULL);
    else if (kernel)
        offer.packages = list(check, arena_printf(check->arena, "%s-headers", kernel),
                              "nvidia-open-dkms", "nvidia-utils");
    else
        offer.source = "the extra repository (nvidia-open-dkms), with this kernel's headers";
    return offer;
}

/* An installed package of the driver that has the module's version, such as "3:580.65.06-1". */
static const struct package *find_core(const struct check *check, enum distribution distribution,
                                       const char *module)
{
    array_each (package, check->inspection->nvidia_packages) {
        const char *epoch = strchr(package->version, ':');
        const char *version = epoch ? epoch + 1 : package->version;
        if (!text_starts_with(version, module) || strspn(version, "0123456789.") != strlen(module))
            continue;
        for (size_t i = 0; i < COUNT(distributions->core); i++)
            if (fits(distributions[distribution].core[i], package->name))
                return package;
    }
    return NULL;
}

/* The words of a name that tell its series: "-580-server", "-tesla-470", "-580xx", or none. */
static const char *series_of(struct arena *arena, const char *name)
{
    static const char *const words[] = {"server", "tesla", "legacy"};
    const char *series = "";
    for (char *rest = arena_text(arena, name), *word; (word = strsep(&rest, "-"));)
        if (isdigit((unsigned char)*word) || text_index(word, words, COUNT(words)) >= 0)
            series = arena_printf(arena, "%s-%s", series, word);
    return series;
}

/* The version is pinned, so the package manager refuses rather than change the rest. */
struct offer offer_nvidia_library(const struct check *check, enum distribution distribution,
                                  enum software software)
{
    struct arena *arena = check->arena;
    const char *module = check->inspection->nvidia_loaded;
    if (!module)
        return (struct offer){.source = "the same source and release as its kernel module"};
    if (check->inspection->nvidia_run_file)
        return (struct offer){.source = arena_printf(arena,
                                                     "NVIDIA's .run file for %s, which "
                                                     "installed the driver",
                                                     module)};
    const struct package *core =
        distribution == OTHER_DISTRIBUTION ? NULL : find_core(check, distribution, module);
    if (!core)
        return (struct offer){.source = arena_printf(arena,
                                                     "the same source and release as its "
                                                     "kernel module, %s",
                                                     module)};

    const char *name = distributions[distribution].libraries[software];
    const char *slot = strchr(name, '*');
    if (slot)
        name = arena_printf(arena, "%.*s%s%s", (int)(slot - name), name,
                            series_of(arena, core->name), slot + 1);
    if (text_equal(name, "libnvidia-cuda1"))
        name = "libcuda1";
    const char *pinned = arena_printf(arena, "%s%s%s", name,
                                      distributions[distribution].before_version, core->version);
    return (struct offer){
        list(check, pinned, NULL, NULL),
        "the driver's own release; if that is no longer offered, update the whole driver",
        .is_installed = array_find(check->inspection->nvidia_packages, name, name)};
}
