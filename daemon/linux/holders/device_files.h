/* The GPUs' device files: whose each is, and inotify's notices that one was opened or closed. */
#pragma once

#include "daemon/linux/devices/nodes.h"
#include "daemon/linux/files.h"
#include "daemon/linux/holders/budget.h"
#include "daemon/linux/holders/sysfs_files.h"

struct device_path {
    char text[32];
};

enum node_kind {
    NODE_NONE,
    NODE_GPU,     /* a DRM node, /dev/nvidiaN or /dev/dxg */
    NODE_SOUND,   /* of the card's audio function */
    NODE_COMPUTE, /* /dev/nvidia-uvm or /dev/kfd, which serve all of a vendor's GPUs */
    NODE_CONTROL, /* /dev/nvidiactl: opening it can wake a GPU, but holding it holds none */
    NODE_SYSFS,   /* all of a GPU's sysfs files that wake it; holding them holds nothing either */
};

struct device_role {
    enum node_kind kind;
    const struct scanned_gpu *gpu; /* NULL if that cannot be told */
};

enum { NOTICE_OPEN = 1, NOTICE_CLOSE = 2 };

/* Its times are on the steady clock. */
struct device_file {
    struct device_path path;
    struct device_role role;
    const char *target; /* if it is a link */
    int watch;
    struct sysfs_round round; /* only of NODE_SYSFS */

    unsigned notices;  /* the kinds that have come; for the caller to clear */
    int64_t opened_ms; /* the first open that has not been settled, or 0 */
    int64_t last_opened_ms;
    int unexplained; /* opens that were neither closed nor found in a process */
    bool attributed; /* a process has been found that made one of these opens */

    /* The search for who opened or closed it. */
    int64_t search_ms; /* when it began, or when it will if it is deferred; 0 if there is none */
    bool deferred;
    struct budget budget;
};
struct device_file_list ARRAY_OF(struct device_file);

struct sysfs_watch {
    int id;
    const char *name;
    size_t file; /* an index into the list */
};
struct sysfs_watches ARRAY_OF(struct sysfs_watch);

struct sound_card {
    double number;
    const struct scanned_gpu *gpu;
};

struct device_files {
    int epoll; /* readable while notices wait; it is there even if inotify is not */
    int inotify;
    struct short_text error; /* why some opens are not announced, or empty */
    bool grown;              /* a file is watched that was not before; for the caller to clear */
    bool overflowed;         /* notices were lost; likewise */

    struct arena scan_arena;
    const struct scan *scan;
    struct node_owners owners;
    int owners_error;

    struct arena arena;
    struct sound_cards ARRAY_OF(struct sound_card) sound_cards;
    struct device_file_list list;
    struct sysfs_watches sysfs_watches;
};

void device_files_init(struct device_files *files);
void device_files_free(struct device_files *files);

/* Finds and watches the files of these GPUs. It opens none of them. */
void device_files_follow(struct device_files *files, const struct scan *scan);

/* Tries again what `error` tells of. */
void device_files_retry(struct device_files *files);

/* Counts the notices that are waiting, and returns whether there were any. It follows new files. */
bool device_files_take_notices(struct device_files *files, int64_t now_ms);

/* The usual path of the device that a descriptor has open; empty if it cannot be a GPU's. */
struct device_path device_files_identify(const struct device_files *files, const char *fd_folder,
                                         const char *fd, const char *link);

struct device_role device_files_role(const struct device_files *files, const char *path);
struct device_file *device_files_find(const struct device_files *files, const char *path);
