/* The result of `inspect`: the evidence that only `doctor` needs. */
#pragma once

#include "protocol/schema.h"

enum os { OS_UNKNOWN, OS_LINUX, OS_MACOS };

/* A CUDA library outside the loader's path. */
struct cuda_copy {
    const char *path;
    bool stub;
    const char *version;
};
struct cuda_copies ARRAY_OF(struct cuda_copy);

/* An OpenCL driver on disk that nothing registers. */
struct opencl_library {
    const char *path, *vendor_id;
};
struct opencl_libraries ARRAY_OF(struct opencl_library);

/* A device file that a user may not open. */
struct denied_node {
    const char *path, *group, *gpu;
    bool by_cgroup;      /* the error is EPERM, which no owner or mode causes */
    bool group_excluded; /* its mode does not let its group read and write it */
};
struct denied_nodes ARRAY_OF(struct denied_node);

/* A driver that the daemon finds through its LD_LIBRARY_PATH. */
struct path_library {
    const char *runtime, *folder;
    const char *otherwise; /* the file that a program without that variable loads, or NULL */
};
struct path_libraries ARRAY_OF(struct path_library);

struct daemon_variable {
    const char *name, *value;
};
struct daemon_variables ARRAY_OF(struct daemon_variable);

struct package {
    const char *name, *version;
};
struct packages ARRAY_OF(struct package);

/* A setting that keeps a kernel module from loading, or from taking its GPUs. */
struct module_block {
    const char *module, *setting;
    const char *file; /* NULL for the kernel's command line */
};
struct module_blocks ARRAY_OF(struct module_block);

struct inspection {
    enum os os;
    struct texts distribution; /* ID, then ID_LIKE, from os-release */
    const char *release;       /* its code name, or else its number */
    bool container, wsl, immutable;

    const char *kernel, *kernel_package;
    bool modules_gone, lacks_headers; /* those of the running kernel */
    bool secure_boot, signatures_required;
    struct module_blocks module_blocks;

    const char *nvidia_loaded, *nvidia_installed; /* versions of the kernel module */
    bool modinfo_failed;                          /* so a module may be installed after all */
    enum tristate nvidia_open;                    /* whether the loaded module is the open one */
    enum tristate nvidia_signed;                  /* whether the module on disk is */
    struct packages nvidia_packages;
    bool nvidia_run_file;       /* NVIDIA's own installer was used */
    const char *fabric_manager; /* its version */
    bool lacks_fabric_manager;

    bool has_kfd, lacks_opencl_loader;
    bool card_disabled; /* these two take a discrete GPU off the bus */
    const char *removal_rule;
    const char *discrete_mux;      /* the file of a mux that is set to the discrete GPU */
    enum tristate cardwire_blocks; /* it hides a GPU that is still there */
    struct cuda_copies cuda_copies;
    struct opencl_libraries opencl_libraries;
    struct texts opencl_from_environment; /* drivers that only OCL_ICD_FILENAMES registers */
    struct path_libraries path_libraries;
    struct daemon_variables variables; /* those that decide which GPUs a driver offers */
    struct texts device_files;
    struct denied_nodes denied_nodes;
};

extern const struct schema os_schema, inspection_schema;

/* False unless this process is refused the file. It opens nothing, and leaves `gpu` unknown. */
bool denied_node_read(struct arena *arena, const char *path, struct denied_node *node);
