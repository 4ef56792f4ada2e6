#include "client/desktop/pins.h"

#include "base/files.h"
#include "base/text.h"
#include "client/desktop/file_types.h"
#include "client/desktop/script.h"
#include "client/environment/drivers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define PIN_FORMAT 1
#define PIN_GROUP "Pin"
#define PIN_ENDING ".pin"

static int lock = -1;

static const char *pins_folder(struct arena *arena)
{
    return arena_printf(arena, "%s/whichgpu/pins", g_get_user_data_dir());
}

static const char *record_path(struct arena *arena, const char *id)
{
    return arena_printf(arena, "%s/%s" PIN_ENDING, pins_folder(arena), id);
}

static struct pin read_record(struct arena *arena, const char *id)
{
    const char *path = record_path(arena, id);
    g_autoptr(GKeyFile) record = entry_load(arena, path, NULL);
    struct pin pin = {.id = id,
                      .gpu = entry_text(arena, record, PIN_GROUP, "GPU"),
                      .launcher = entry_text(arena, record, PIN_GROUP, "Launcher")};
    int format = record ? g_key_file_get_integer(record, PIN_GROUP, "Format", NULL) : 0;
    if (format > PIN_FORMAT)
        return (struct pin){id, .fault = "a later release of whichgpu made it", .is_later = true};
    if (format != PIN_FORMAT || !pin.gpu || !pin.launcher ||
        !g_str_has_suffix(pin.launcher, LAUNCHER_ENDING))
        return (struct pin){id, .launcher = arena_printf(arena, "%s" LAUNCHER_ENDING, id),
                            .fault = arena_printf(arena, "%s is damaged; pin it again", path)};
    g_auto(GStrv) services = g_key_file_get_string_list(record, PIN_GROUP, "Services", NULL, NULL);
    for (char **service = services; service && *service; service++)
        *array_add(arena, &pin.services) = arena_text(arena, *service);
    return pin;
}

static const char *write_record(struct arena *arena, const struct pin *pin)
{
    g_autoptr(GKeyFile) record = g_key_file_new();
    g_key_file_set_integer(record, PIN_GROUP, "Format", PIN_FORMAT);
    g_key_file_set_string(record, PIN_GROUP, "GPU", pin->gpu);
    g_key_file_set_string(record, PIN_GROUP, "Launcher", pin->launcher);
    g_key_file_set_string_list(record, PIN_GROUP, "Services", pin->services.items,
                               pin->services.count);
    return entry_save(arena, record, record_path(arena, pin->id), 0644);
}

struct pins pins_read(struct arena *arena)
{
    struct pins pins = {0};
    struct texts files = entries_in(arena, pins_folder(arena), PIN_ENDING, 0);
    array_each (file, files) {
        int length = (int)(strlen(*file) - strlen(PIN_ENDING));
        struct pin pin = read_record(arena, arena_printf(arena, "%.*s", length, *file));
        *array_add(arena, &pins) = pin;
    }
    return pins;
}

bool pins_lock(bool wait)
{
    lock = open(g_get_user_data_dir(), O_RDONLY | O_CLOEXEC);
    /* With no folder there is no pin yet, and some file systems have no locks. */
    return lock < 0 || flock(lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void pins_unlock(void)
{
    if (lock >= 0)
        close(lock);
    lock = -1;
}

/* The command by which D-Bus starts a service; NULL if only systemd can. */
static const char *service_command(struct arena *arena, const char *file)
{
    g_autoptr(GKeyFile) entry =
        override_load_source(override_of(arena, SERVICE_FOLDER, file), NULL);
    const char *line = entry_text(arena, entry, SERVICE_GROUP, "Exec");
    return line && *line && !text_equal(path_name(line), "false") ? line : NULL;
}

/* That of its own name, and any with the same command, such as a file manager's FileManager1. */
static struct texts find_services(struct arena *arena, const char *id)
{
    struct texts services = {0};
    *array_add(arena, &services) = arena_printf(arena, "%s" SERVICE_ENDING, id);
    const char *command = service_command(arena, *services.items);
    struct texts folders = entry_folders(arena, SERVICE_FOLDER);
    for (size_t i = 0; command && i < folders.count; i++) {
        struct texts files = entries_in(arena, folders.items[i], SERVICE_ENDING, 0);
        array_each (file, files)
            if (!texts_contain(services, *file) &&
                text_equal(service_command(arena, *file), command))
                *array_add(arena, &services) = *file;
    }
    return services;
}

static const char *renew_service(struct arena *arena, const char *id, const char *file, bool wanted)
{
    struct override service = override_of(arena, SERVICE_FOLDER, file);
    const char *owner = override_owner(service);
    if (owner && !text_equal(owner, id))
        return NULL;
    return wanted && service_command(arena, file) ? override_write(service, id)
           : owner || !wanted                     ? override_remove(service)
                                                  : NULL;
}

static const char *write_overrides(struct arena *arena, const struct pin *pin)
{
    struct override launcher = override_of(arena, LAUNCHER_FOLDER, pin->launcher);
    const char *fault = script_write(arena);
    fault = fault ? fault : override_write(launcher, pin->id);
    if (!fault && !override_hides_own_file(launcher)) {
        g_autoptr(GKeyFile) entry = override_load_source(launcher, NULL);
        fault = file_types_list(arena, pin->id, entry);
    }
    array_each (service, pin->services)
        fault = fault ? fault : renew_service(arena, pin->id, *service, true);
    return fault;
}

const char *pin_renew(struct arena *arena, const struct pin *pin)
{
    if (pin->fault)
        return pin->fault;
    struct override launcher = override_of(arena, LAUNCHER_FOLDER, pin->launcher);
    if (access(launcher.path, F_OK) < 0)
        return "its pinned launcher was deleted";
    struct app app = app_read(arena, pin->launcher);
    if (!app.path)
        return "it is no longer installed";
    return app.fault ? arena_printf(arena, "%s is broken: %s", app.path, app.fault)
                     : write_overrides(arena, pin);
}

const char *pin_add(struct arena *arena, const struct app *app, const char *gpu, struct pin *pin)
{
    struct pins pins = pins_read(arena);
    const struct pin *old = array_find(pins, id, app->id);
    if (old && old->is_later)
        return old->fault;
    *pin = (struct pin){app->id, gpu, app->file, .services = find_services(arena, app->id)};
    for (size_t i = 0; old && i < old->services.count; i++)
        if (!texts_contain(pin->services, old->services.items[i]))
            *array_add(arena, &pin->services) = old->services.items[i];
    /* The record comes first, so that whatever follows can be undone. */
    const char *fault = write_record(arena, pin);
    fault = fault ? fault : write_overrides(arena, pin);
    if (fault && !old)
        pin_remove(arena, pin);
    return fault;
}

const char *pin_remove(struct arena *arena, const struct pin *pin)
{
    if (pin->is_later)
        return pin->fault;
    struct override launcher = override_of(arena, LAUNCHER_FOLDER, pin->launcher);
    const char *fault =
        override_hides_own_file(launcher) ? NULL : file_types_list(arena, pin->id, NULL);
    fault = fault ? fault : override_remove(launcher);
    struct texts services = pin->fault ? find_services(arena, pin->id) : pin->services;
    array_each (service, services)
        fault = fault ? fault : renew_service(arena, pin->id, *service, false);
    const char *record = record_path(arena, pin->id);
    if (!fault && unlink(record) < 0 && !file_is_absent(errno))
        fault = arena_printf(arena, "cannot delete %s: %s", record, g_strerror(errno));
    if (!fault && rmdir(pins_folder(arena)) == 0) {
        rmdir(arena_printf(arena, "%s/whichgpu", g_get_user_data_dir()));
        script_remove_if_unused(arena);
    }
    return fault;
}
