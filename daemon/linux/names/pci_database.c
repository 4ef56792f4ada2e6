#include "daemon/linux/names/pci_database.h"

#include "daemon/capture/snapshot.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <errno.h>
#include <libudev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DATABASE_LIMIT (16 * MIB)

static const struct field pci_entry_fields[] = {
    {FIELD(pci_entry, vendor)},
    {FIELD(pci_entry, device)},
    {FIELD(pci_entry, amdgpu), .presence = OPTIONAL},
};
static const struct schema pci_entry_schema = {STRUCT_SCHEMA(pci_entry, pci_entry_fields)};

static const char *first_line(struct arena *arena, const char *text)
{
    return text ? arena_printf(arena, "%.*s", (int)strcspn(text, "\r\n"), text) : NULL;
}

static const char *property(struct arena *arena, struct udev_list_entry *list, const char *name)
{
    return arena_text(arena, udev_list_entry_get_value(udev_list_entry_get_by_name(list, name)));
}

static void ask_hwdb(struct arena *arena, unsigned vendor, unsigned device, struct pci_entry *entry)
{
    struct udev *udev = udev_new();
    struct udev_hwdb *hwdb = udev ? udev_hwdb_new(udev) : NULL;
    if (hwdb) {
        struct udev_list_entry *found = udev_hwdb_get_properties_list_entry(
            hwdb, path_of("pci:v%08Xd%08X", vendor, device).text, 0);
        entry->vendor = property(arena, found, "ID_VENDOR_FROM_DATABASE");
        entry->device = property(arena, found, "ID_MODEL_FROM_DATABASE");
        udev_hwdb_unref(hwdb);
    } else if (error_is_shortage(errno)) {
        file_note_outcome("udev's hardware database", errno);
        entry->incomplete = true;
    }
    udev_unref(udev);
}

/* Only a shortage fails the scan: a name is not worth that. */
static void take_last_error(bool *incomplete)
{
    int error = file_last_error();
    *incomplete |= error && !error_is_refusal(error);
    if (!error_is_shortage(error))
        file_excuse_last_error();
}

char *name_source_load(const char *path, size_t limit, bool *incomplete)
{
    char *text = file_load(path, limit, NULL);
    if (file_last_error()) {
        file_excuse_last_error();
        text = file_load(path, limit, NULL);
    }
    take_last_error(incomplete);
    return text;
}

/* A vendor's line is followed by one for each of its devices, indented by a tab. */
static void search_pci_ids(struct arena *arena, FILE *file, unsigned vendor, unsigned device,
                           struct pci_entry *entry)
{
    struct path vendor_start = path_of("%04x  ", vendor);
    struct path device_start = path_of("\t%04x  ", device);
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, file) > 0)
        found = line[0] != '\t' && text_starts_with(line, vendor_start.text);
    if (found)
        entry->vendor = first_line(arena, line + strlen(vendor_start.text));
    while (found && !entry->device && getline(&line, &capacity, file) > 0 && strchr("\t#\n", *line))
        if (text_starts_with(line, device_start.text))
            entry->device = first_line(arena, line + strlen(device_start.text));
    free(line);
}

/* It is read a line at a time: loading all of its megabyte would delay the first answer. */
static void ask_pci_ids(struct arena *arena, unsigned vendor, unsigned device,
                        struct pci_entry *entry)
{
    static const char *const paths[] = {"/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids",
                                        "/usr/share/pci.ids"};
    FILE *file = NULL;
    for (size_t i = 0; i < COUNT(paths) && !file; i++) {
        file = fopen(paths[i], "re");
        if (!file && errno != ENOENT)
            file = fopen(paths[i], "re");
        file_note_outcome(paths[i], file ? 0 : errno);
        take_last_error(&entry->incomplete);
    }
    if (file) {
        search_pci_ids(arena, file, vendor, device, entry);
        entry->incomplete |= ferror(file) != 0;
        fclose(file);
    }
}

static void ask_amdgpu_ids(struct arena *arena, unsigned device, unsigned revision,
                           struct pci_entry *entry)
{
    /* ROCm brings a newer copy. */
    static const char *const paths[] = {"/opt/amdgpu/share/libdrm/amdgpu.ids",
                                        "/usr/share/libdrm/amdgpu.ids"};
    char *text = NULL;
    for (size_t i = 0; i < COUNT(paths) && !text; i++)
        text = name_source_load(paths[i], DATABASE_LIMIT, &entry->incomplete);
    entry->amdgpu =
        first_line(arena, parse_field(text, path_of("%04X,\t%02X,", device, revision).text));
    free(text);
}

static struct pci_entry ask_all(struct arena *arena, unsigned vendor, unsigned device,
                                double revision)
{
    struct pci_entry entry = {0};
    ask_hwdb(arena, vendor, device, &entry);
    if (!entry.device)
        ask_pci_ids(arena, vendor, device, &entry);
    if (vendor == strtoul(VENDOR_AMD, NULL, 16) && revision >= 0 && revision <= 0xff)
        ask_amdgpu_ids(arena, device, (unsigned)revision, &entry);
    return entry;
}

/* A snapshot keeps the answer, and not the databases. */
struct pci_entry pci_database_find(struct arena *arena, unsigned vendor, unsigned device,
                                   double revision)
{
    struct path ids = revision >= 0 && revision <= 0xff
                          ? path_of("%04x:%04x:%02x", vendor, device, (unsigned)revision)
                          : path_of("%04x:%04x", vendor, device);
    const struct pci_entry *recalled = snapshot_recall("PCI ids", ids.text, &pci_entry_schema);
    if (recalled)
        return *recalled;
    struct snapshot *snapshot = snapshot_use(NULL);
    struct pci_entry entry = ask_all(arena, vendor, device, revision);
    snapshot_use(snapshot);
    snapshot_keep("PCI ids", ids.text, &pci_entry_schema, &entry);
    return entry;
}
