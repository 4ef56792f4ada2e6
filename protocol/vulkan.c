#include "protocol/vulkan.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

#define SUBFOLDER "/vulkan/icd.d"

/* Even an empty value replaces them. */
const char *vulkan_override_variable(void)
{
    if (variable_get("VK_DRIVER_FILES"))
        return "VK_DRIVER_FILES";
    return variable_get("VK_ICD_FILENAMES") ? "VK_ICD_FILENAMES" : NULL;
}

static void add_list(struct arena *arena, struct texts *paths, const char *list, const char *ending)
{
    for (char *rest = arena_text(arena, list), *part; (part = strsep(&rest, ":"));) {
        const char *path = arena_printf(arena, "%s%s", part, ending);
        if (*part && !texts_contain(*paths, path))
            *array_add(arena, paths) = path;
    }
}

static const char *user_folder(struct arena *arena, const char *variable, const char *in_home)
{
    const char *home = variable_get("HOME");
    return text_from_environment(variable,
                                 home ? arena_printf(arena, "%s/%s", home, in_home) : NULL);
}

struct texts vulkan_usual_search_path(struct arena *arena)
{
    const char *roots[] = {
        user_folder(arena, "XDG_CONFIG_HOME", ".config"),
        text_from_environment("XDG_CONFIG_DIRS", "/etc/xdg"),
        "/etc",
        user_folder(arena, "XDG_DATA_HOME", ".local/share"),
        text_from_environment("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    };
    struct texts paths = {0};
    add_list(arena, &paths, variable_get("VK_ADD_DRIVER_FILES"), "");
    for (size_t i = 0; i < COUNT(roots); i++)
        add_list(arena, &paths, roots[i], SUBFOLDER);
    return paths;
}

struct texts vulkan_search_path(struct arena *arena)
{
    const char *variable = vulkan_override_variable();
    struct texts paths = {0};
    if (!variable)
        return vulkan_usual_search_path(arena);
    add_list(arena, &paths, variable_get(variable), "");
    return paths;
}

bool vulkan_is_manifest(const char *path)
{
    return text_equal(strrchr(path, '.'), ".json");
}

/* Older manifests do not state their word size, but packages put it in the file's name. */
static bool is_foreign(const char *path, const char *stated_bits)
{
    static const char *const marks_of_32_bits[] = {".i386.", ".i586.", ".i686.", ".armv", "icd32."};
    bool we_have_64_bits = sizeof(void *) == 8;
    if (stated_bits)
        return text_starts_with(stated_bits, we_have_64_bits ? "32" : "64");
    for (size_t i = 0; we_have_64_bits && i < COUNT(marks_of_32_bits); i++)
        if (text_contains(path_name(path), marks_of_32_bits[i]))
            return true;
    return false;
}

struct vulkan_manifest vulkan_manifest_parse(struct arena *arena, const char *path,
                                             const char *text)
{
    cJSON *json = text ? json_parse(text, strlen(text), NULL) : NULL;
    const cJSON *driver = json_get(json, "ICD");
    const char *library = json_string(driver, "library_path");
    struct vulkan_manifest manifest = {
        .path = path, .foreign = is_foreign(path, json_string(driver, "library_arch"))};
    if (library && *library) {
        /* A relative path starts at the manifest. A bare name is left to the dynamic loader. */
        bool relative = *library != '/' && strchr(library, '/');
        int folder_length = relative ? (int)(path_name(path) - path) : 0;
        manifest.library = arena_printf(arena, "%.*s%s", folder_length, path, library);
    }
    cJSON_Delete(json);
    return manifest;
}

static size_t stem_length(const char *name)
{
    size_t length = strcspn(name, ".");
    bool has_bits = length > 2 && (text_starts_with(name + length - 2, "32") ||
                                   text_starts_with(name + length - 2, "64"));
    return has_bits ? length - 2 : length;
}

bool vulkan_manifests_are_twins(const char *a, const char *b)
{
    size_t length = stem_length(path_name(a));
    return length == stem_length(path_name(b)) && strncmp(path_name(a), path_name(b), length) == 0;
}
