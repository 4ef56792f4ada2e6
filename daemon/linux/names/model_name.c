#include "daemon/linux/names/model_name.h"

#include "base/text.h"
#include "protocol/vendors.h"

#include <string.h>

#define FIRST_KEPLER 0x0fc0 /* from here on, NVIDIA's drivers put "NVIDIA" before "GeForce" */
#define FIRST_AMPERE 0x2200 /* and from here on, they call a mobile chip a "Laptop GPU" */
#define LONGEST_LIST 32     /* in bytes */

/* Whether it starts with a word that GPUs are sold under, rather than with a code name. */
static bool is_branded(const char *name)
{
    static const char *const brands[] = {
        "GeForce",      "Quadro",         "Tesla",     "TITAN",       "GRID",
        "Radeon",       "Mobility",       "Fire",      "Instinct",    "Ryzen",
        "Rage",         "Iris",           "Arc ",      "Chrome",      "HD Graphics",
        "UHD Graphics", "Intel Graphics", "Intel Arc", "Data Center", "Server GPU",
    };
    for (size_t i = 0; i < COUNT(brands); i++)
        if (text_starts_with(name, brands[i]))
            return true;
    return false;
}

static bool has_digit(const char *text)
{
    return text && strpbrk(text, "0123456789");
}

/* Ends `text` where `marker` begins. Returns whether it is there. */
static bool cut_at(char *text, const char *marker)
{
    char *found = strstr(text, marker);
    if (found)
        *found = '\0';
    return found != NULL;
}

/* "AMD Radeon RX 580 Series" is one model; "AMD Radeon R7 200 Series" is a family. */
static const char *from_amd(struct arena *arena, const char *entry)
{
    char *name = arena_text(arena, entry);
    if (text_starts_with(name, "AMD ") && is_branded(name + 4))
        name += 4;
    const char *number = model_number(name);
    if (*number)
        cut_at(name, " Graphics");
    if (*number && !strstr(number, "00"))
        cut_at(name, " Series");
    return name;
}

/* Only some processors name their GPU's model. The others say "with Radeon Graphics". */
static const char *from_processor(struct arena *arena, const char *processor)
{
    char *name = arena_text(arena, processor ? strstr(processor, "Radeon") : NULL);
    if (!name)
        return NULL;
    cut_at(name, ",");
    cut_at(name, " Gfx");
    return has_digit(name) ? from_amd(arena, text_trim(name)) : NULL;
}

static const char *shorten_list(struct arena *arena, char *list, const char *code_name)
{
    const char *family = model_family(arena, list);
    if (family || strchr(list, '/') == strrchr(list, '/') || strlen(list) <= LONGEST_LIST)
        return family ? family : list;
    /* The chip was sold in unrelated series, so only its code name is true of all of them. */
    int brand_length = (int)strcspn(list, " /");
    if (text_starts_with(list, "Mobility Radeon"))
        brand_length = (int)strlen("Mobility Radeon");
    return *code_name ? arena_printf(arena, "%.*s (%s)", brand_length, list, code_name) : list;
}

/* Makes the name equal to CUDA's where it can, so that a probe changes nothing. */
static const char *spell_as_nvidia(struct arena *arena, char *name, unsigned device,
                                   const char *code_name)
{
    static const char *const variants[] = {" / nForce",  " nForce",      " Rev. ",
                                           " Lite Hash", " Mac Edition", " GDDR"};
    for (size_t i = 0; i < COUNT(variants); i++)
        cut_at(name, variants[i]);
    if (text_starts_with(name, "Geforce"))
        name[2] = 'F';
    bool mobile = cut_at(name, " Max-Q / Mobile") || cut_at(name, " Mobile / Max-Q") ||
                  (device >= FIRST_AMPERE && cut_at(name, " Mobile"));
    bool prefixed = device >= FIRST_KEPLER && !text_starts_with(name, "Tesla") &&
                    !text_starts_with(name, "Quadro") && !text_starts_with(name, "NVIDIA");
    return arena_printf(arena, "%s%s%s", prefixed ? "NVIDIA " : "",
                        shorten_list(arena, name, code_name),
                        !mobile                 ? ""
                        : device < FIRST_AMPERE ? " Mobile"
                                                : " Laptop GPU");
}

/* What the database has for a chip that is not on sale yet, such as "Reserved Dev ID A". */
static bool is_placeholder(const char *name)
{
    return text_contains(name, " Dev") || text_contains(name, "Generic") ||
           text_contains(name, "INT SKU");
}

/* An entry is "code name [name]", or only one of the two. NULL unless it has a name. */
static const char *from_pci_entry(struct arena *arena, const struct name_sources *sources)
{
    char *code_name = arena_text(arena, sources->pci_entry);
    char *opening = strchr(code_name, '[');
    char *name = opening ? opening + 1 : arena_text(arena, code_name);
    code_name[opening ? strcspn(code_name, "/[") : 0] = '\0';
    code_name = text_trim(code_name);
    cut_at(name, "]");
    name = text_trim(name);
    if (text_equal(sources->vendor_id, VENDOR_NVIDIA) && opening && *name)
        return spell_as_nvidia(arena, is_placeholder(name) && *code_name ? code_name : name,
                               sources->device, code_name);
    return is_branded(name) ? shorten_list(arena, name, code_name) : NULL;
}

/* For the rest: the vendor, and the entry without the words that only say what it is. */
static const char *from_description(struct arena *arena, const struct name_sources *sources)
{
    static const char *const endings[] = {" [", "[", " (", " PCI", " VGA", " Integrated"};
    char *name = arena_text(arena, sources->pci_entry);
    char *opening = strchr(name, '[');
    if (opening && has_digit(name) && !text_equal(sources->vendor_id, VENDOR_INTEL))
        name = opening + 1;
    cut_at(name, "]");
    for (size_t i = 0; i < COUNT(endings); i++)
        if (has_digit(name) || strchr(endings[i], '['))
            cut_at(name, endings[i]);
    if (!*name || !sources->vendor || text_contains(name, sources->vendor))
        return *name ? name : NULL;
    return arena_printf(arena, "%.*s %s", (int)strcspn(sources->vendor, ","), sources->vendor,
                        name);
}

static const char *choose(struct arena *arena, const struct name_sources *sources)
{
    const char *nvidia = sources->nvidia_model;
    if (has_digit(nvidia) || text_contains(nvidia, "TITAN"))
        return nvidia;
    if (has_digit(sources->amdgpu_entry))
        return from_amd(arena, sources->amdgpu_entry);
    const char *from_cpu = from_processor(arena, sources->processor);
    if (from_cpu)
        return from_cpu;

    bool is_broad = false;
    const char *known = model_from_table(sources->vendor_id, sources->device, &is_broad);
    const char *listed = sources->pci_entry ? from_pci_entry(arena, sources) : NULL;
    if (known && (!is_broad || !listed || text_equal(listed, "Intel Graphics")))
        return known;
    if (listed || sources->amdgpu_entry)
        return listed ? listed : from_amd(arena, sources->amdgpu_entry);
    return sources->pci_entry ? from_description(arena, sources) : NULL;
}

const char *model_name(struct arena *arena, const struct name_sources *sources)
{
    char *name = arena_text(arena, choose(arena, sources));
    for (char *slash; name && (slash = strstr(name, " / "));) {
        *slash = '/';
        memmove(slash + 1, slash + 3, strlen(slash + 3) + 1);
    }
    return name;
}
