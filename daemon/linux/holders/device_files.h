/* The GPUs' device files: whose each is, and inotify's notices that one was opened or closed. */
#pragma once

#include "daemon/linux/devices/nodes.h"

struct device_path {
    char text[32];
};

enum node_kind {
    NODE_NONE,
    NODE_GPU,     /* a DRM node, /dev/nvidiaN or /dev/dxg */
    NODE_SOUND,   /* of the card's audio function */
    NODE_COMPUTE, /* /dev/nvidia-uvm or /dev/kfd, which serve all of a vendor's GPUs */
    NODE_CONTROL, /* /dev/nvidiactl: opening it can wake a GPU, but holding it holds none */
};

struct device_role {
    enum node_kind kind;
    const struct scanned_gpu *gpu; /* NULL if that cannot be told */
};

struct device_file {
    struct device_path path;
    const char *target; /* if it is a link */
    int watch;
    int64_t opened_ms; /* the first open that has not been reported, on the steady clock; or 0 */
    int64_t last_opened_ms;
    int unexplained; /* opens that were neither closed nor found in a process */
    bool attributed; /* a process has been found that made one of these opens */
};
struct device_file_list ARRAY_OF(struct device_file);

struct sound_card {
    double number;
    const struct scanned_gpu *gpu;
};

struct device_files {
    int inotify;
    bool blind; /* some opens are not announced */
    bool grown; /* a file is watched that was not before; for the caller to clear */

    struct arena arena;
    const struct scan *scan;
    struct node_owners owners;
    struct sound_cards ARRAY_OF(struct sound_card) sound_cards;
    struct device_file_list list;
};

enum { NOTICE_OPEN = 1, NOTICE_CLOSE = 2 };

void device_files_init(struct device_files *files);
void device_files_free(struct device_files *files);

/* Finds and watches the files of these GPUs. It opens none of them. */
void device_files_follow(struct device_files *files, const struct scan *scan);

/* Counts the notices that are waiting, and returns their kinds. It also follows new files. */
unsigned device_files_take_notices(struct device_files *files, int64_t now_ms);

/* The usual path of the device that a descriptor has open; empty if it cannot be a GPU's. */
struct device_path device_files_identify(const struct device_files *files, const char *fd_folder,
                                         const char *fd, const char *link);

struct device_role device_files_role(const struct device_files *files, const char *path);
struct device_file *device_files_find(const struct device_files *files, const char *path);
