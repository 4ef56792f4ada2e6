/* The user-space drivers that we know by name, and which GPUs each is for. */
#pragma once

#include "protocol/device.h"

/* Whose render nodes a driver opens while it looks for its GPUs. That wakes them. */
enum driver_reach { OPENS_ITS_OWN, OPENS_ITS_VENDORS, OPENS_ALL };

struct api_driver {
    enum api api;
    bool software;              /* it opens no GPU */
    const char *words;          /* one of these is in its name or its library's */
    const char *vendor_id;      /* of its GPUs; NULL for those off PCI */
    const char *kernel_drivers; /* how the names of those that it needs begin; NULL for any */
    const char *device_ids;     /* how those of its chips begin; NULL for any */
    enum driver_reach reach;
};

/* NULL for a driver that we do not know, which may open any GPU. */
const struct api_driver *api_driver_find(enum api api, const char *name, const char *library);

/* Whether it is for a GPU with these ids and this kernel driver. Each may be NULL. */
bool api_driver_serves(const struct api_driver *driver, const char *vendor_id,
                       const char *device_id, const char *kernel_driver);

/* Whether it opens the render node of this vendor's GPU even if it does not serve that GPU. */
bool api_driver_reaches(const struct api_driver *driver, const char *vendor_id);

/* Whether any driver that we know is for such a GPU. */
bool api_has_driver_for(enum api api, const char *vendor_id, const char *device_id,
                        const char *kernel_driver);

/* The files by which a vendor's kernel driver is reached in place of a render node, then NULL. */
const char *const *kernel_driver_files(const char *kernel_driver);

/* 580.65.06 for libcuda.so.580.65.06. NULL for WSL's libcuda.so.1.1, and for NULL. */
const char *library_version_in_name(const char *path);
