/* What every vendor's driver has: a library to load, device files, error numbers and UUIDs. */
#pragma once

#include "helpers/reply.h"

#define UUID_BYTES 16

struct symbol {
    const char *name;
    void *pointer; /* the function pointer to fill; of several rows for one, the first found wins */
    enum field_presence need; /* REQUIRED or OPTIONAL */
};

/* Which of the device files that serve several GPUs a driver needs. */
enum driver_family { FAMILY_NVIDIA, FAMILY_ROCM, FAMILY_OTHER };

/* Each program is linked with one API, which defines these. The table ends with a zeroed row. */
extern const struct error_text {
    int code;
    const char *text;
} driver_errors[];

/*
 * Adds the devices of `library`, and of no other, to the reply. For Vulkan it is a manifest.
 * Failure ends the reply. `awake` goes to reply_postpone_unless_awake once the libraries have
 * loaded, before each call that may be the first to open a GPU.
 */
void driver_list(struct probe_answer *reply, const char *library, char *const *awake);

/* Keeps the driver from opening these files of /dev/dri, which end with NULL, or NVIDIA's or
 * ROCm's. */
void driver_confine(char *const *nodes);

/*
 * Loads `library`, notes its path and version in the reply, and binds the symbols, of which the
 * first must be REQUIRED. Failure ends the reply, with `missing_status` if there is no such file.
 */
void driver_load(const char *library, const struct symbol *symbols, size_t count,
                 enum runtime_status missing_status);

/* Binds more symbols of the library that was loaded. */
void driver_bind(const struct symbol *symbols, size_t count);

/* A device file that this process may not open, or NULL. It opens none. */
const char *driver_refused_file(enum driver_family family);

/* Numbers the device and adds it to the reply, with an error if nothing is known of it. */
void driver_add_device(struct probe_answer *reply, struct probed_device probed);

/* Ends the reply with `code` and its text. driver_require does so unless `code` is 0. */
_Noreturn void driver_fail(enum runtime_status status, const char *call, int code);
void driver_require(const char *call, int code);

/* The usual spelling after `prefix`; NULL for all zeros, which identifies nothing. */
const char *driver_uuid(const char *prefix, const unsigned char uuid[UUID_BYTES]);

/* A PCI address as GPU ids spell it; NULL if the numbers make none. */
const char *driver_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);
