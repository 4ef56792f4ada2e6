#include "helpers/driver.h"

#include "base/buffer.h"
#include "base/text.h"
#include "protocol/drivers.h"
#include "protocol/os.h"
#include "protocol/pci.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The daemon's scan checks the render nodes, because it knows which GPU each belongs to. */
static const struct {
    enum driver_family family;
    const char *pattern;
} device_files[] = {
    {FAMILY_NVIDIA, "nvidiactl"},
    {FAMILY_NVIDIA, "nvidia[0-9]*"},
    {FAMILY_NVIDIA, "nvidia-uvm"},
    {FAMILY_ROCM, "kfd"},
};

static void *loaded;
static char *const *closed_nodes;

/* dlopen has no error number. A missing dependency gives the same message for another file. */
static bool is_missing(const char *library, const char *error)
{
    if (strchr(library, '/'))
        return access(library, F_OK) != 0 && errno == ENOENT;
    const char *named = strstr(error, library);
    return named && named[strlen(library)] == ':' && strstr(named, strerror(ENOENT));
}

void driver_load(const char *library, const struct symbol *symbols, size_t count,
                 enum runtime_status missing_status)
{
    loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!loaded) {
        const char *error = arena_text(&reply_arena, dlerror());
        reply_error(is_missing(library, error) ? missing_status : RUNTIME_FAILED, "%s", error);
    }
    Dl_info info;
    void *address = dlsym(loaded, symbols[0].name);
    if (address && dladdr(address, &info))
        reply_outcome->path = realpath(info.dli_fname, NULL);
    reply_outcome->library_version = library_version_in_name(reply_outcome->path);
    driver_bind(symbols, count);
}

void driver_bind(const struct symbol *symbols, size_t count)
{
    for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        void *address;
        memcpy(&address, symbol->pointer, sizeof address);
        if (!address)
            address = dlsym(loaded, symbol->name);
        if (!address && symbol->need == REQUIRED)
            reply_error(RUNTIME_FAILED, "the library has no %s", symbol->name);
        memcpy(symbol->pointer, &address, sizeof address);
    }
}

/* EPERM comes from a control group's device list, as inside a batch job. */
static const char *find_refused(const char *pattern)
{
    DIR *listing = opendir("/dev");
    const char *refused = NULL;

    if (!listing)
        return NULL;
    for (const struct dirent *entry; !refused && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        const char *path = arena_printf(&reply_arena, "/dev/%s", entry->d_name);
        if (access(path, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM))
            refused = path;
    }
    closedir(listing);
    return refused;
}

const char *driver_refused_file(enum driver_family family)
{
    const char *refused = NULL;
    for (size_t i = 0; i < COUNT(device_files) && !refused; i++)
        if (device_files[i].family == family)
            refused = find_refused(device_files[i].pattern);
    return refused;
}

static bool is_closed(const char *name)
{
    for (char *const *node = closed_nodes; *node; node++)
        if (text_equal(name, *node))
            return true;
    for (size_t i = 0; i < COUNT(device_files); i++)
        if (fnmatch(device_files[i].pattern, name, 0) == 0)
            return true;
    return false;
}

void driver_confine(char *const *nodes)
{
    closed_nodes = nodes;
    if (!os_keep_closed("/dev/dri", is_closed))
        reply_error(RUNTIME_FAILED, "cannot keep the driver from opening other GPUs");
}

void driver_add_device(struct probe_answer *reply, struct probed_device probed)
{
    /* OpenCL's platform answers these two even for a device that is dead. */
    struct device unanswered = {reply->api, .platform = probed.device.platform,
                                .platform_version = probed.device.platform_version};
    probed.device.api = reply->api;
    if (!probed.pci && EQUAL(device, &probed.device, &unanswered))
        probed.error = "the device answers no query";
    probed.device.index = number_of((double)reply->devices.count);
    *array_add(&reply_arena, &reply->devices) = probed;
}

void driver_fail(enum runtime_status status, const char *call, int code)
{
    reply_outcome->code = number_of(code);
    for (const struct error_text *known = driver_errors; known->text; known++)
        if (known->code == code)
            reply_error(status, "%s gave error %d: %s", call, code, known->text);
    reply_error(status, "%s gave error %d", call, code);
}

void driver_require(const char *call, int code)
{
    if (code != 0)
        driver_fail(RUNTIME_FAILED, call, code);
}

const char *driver_uuid(const char *prefix, const unsigned char uuid[UUID_BYTES])
{
    static const unsigned char zeros[UUID_BYTES];
    struct buffer text = {0};

    if (memcmp(uuid, zeros, UUID_BYTES) == 0)
        return NULL;
    buffer_add_text(&text, prefix);
    for (int i = 0; i < UUID_BYTES; i++)
        buffer_printf(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
    return arena_adopt(&reply_arena, buffer_finish(&text));
}

const char *driver_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function)
{
    char address[PCI_ADDRESS_SIZE];
    const char *text = arena_printf(&reply_arena, "%x:%x:%x.%x", domain, bus, device, function);
    return pci_address_parse(text, address) ? arena_text(&reply_arena, address) : NULL;
}
