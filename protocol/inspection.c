#include "protocol/inspection.h"

#include "protocol/limits.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const os_names[] = {NULL, "linux", "macos"};
const struct schema os_schema = {KEYWORD_SCHEMA(os_names)};

static const struct field cuda_copy_fields[] = {
    {FIELD(cuda_copy, path), .presence = REQUIRED},
    {FIELD(cuda_copy, stub)},
    {FIELD(cuda_copy, version), .presence = OPTIONAL},
};
static const struct schema cuda_copy_schema = {STRUCT_SCHEMA(cuda_copy, cuda_copy_fields)};

static const struct field opencl_library_fields[] = {
    {FIELD(opencl_library, path), .presence = REQUIRED},
    {FIELD(opencl_library, vendor_id)},
};
static const struct schema opencl_library_schema = {
    STRUCT_SCHEMA(opencl_library, opencl_library_fields)};

static const struct field denied_node_fields[] = {
    {FIELD(denied_node, path), .presence = REQUIRED},
    {FIELD(denied_node, group)},
    {FIELD(denied_node, gpu)},
    {FIELD(denied_node, by_cgroup), .presence = OPTIONAL},
    {FIELD(denied_node, group_excluded), .presence = OPTIONAL},
};
static const struct schema denied_node_schema = {STRUCT_SCHEMA(denied_node, denied_node_fields)};

static const struct field path_library_fields[] = {
    {FIELD(path_library, runtime), .presence = REQUIRED},
    {FIELD(path_library, folder), .presence = REQUIRED},
    {FIELD(path_library, otherwise)},
};
static const struct schema path_library_schema = {STRUCT_SCHEMA(path_library, path_library_fields)};

static const struct field daemon_variable_fields[] = {
    {FIELD(daemon_variable, name), .presence = REQUIRED},
    {FIELD(daemon_variable, value), .presence = REQUIRED},
};
static const struct schema daemon_variable_schema = {
    STRUCT_SCHEMA(daemon_variable, daemon_variable_fields)};

static const struct field package_fields[] = {
    {FIELD(package, name), .presence = REQUIRED},
    {FIELD(package, version), .presence = REQUIRED},
};
static const struct schema package_schema = {STRUCT_SCHEMA(package, package_fields)};

static const struct field module_block_fields[] = {
    {FIELD(module_block, module), .presence = REQUIRED},
    {FIELD(module_block, setting), .presence = REQUIRED},
    {FIELD(module_block, file)},
};
static const struct schema module_block_schema = {STRUCT_SCHEMA(module_block, module_block_fields)};

static const struct field inspection_fields[] = {
    {ENUM_FIELD(inspection, os, os)},
    {FIELD(inspection, distribution)},
    {FIELD(inspection, nvidia_loaded)},
    {FIELD(inspection, nvidia_installed)},
    {ARRAY_FIELD(inspection, cuda_copies, cuda_copy)},
    {ARRAY_FIELD(inspection, opencl_libraries, opencl_library)},
    {FIELD(inspection, opencl_from_environment), .presence = OPTIONAL},
    {ARRAY_FIELD(inspection, denied_nodes, denied_node)},
    {FIELD(inspection, device_files), .presence = OPTIONAL},
    {FIELD(inspection, container), .presence = OPTIONAL},
    {FIELD(inspection, wsl), .presence = OPTIONAL},
    {FIELD(inspection, immutable), .presence = OPTIONAL},
    {FIELD(inspection, modinfo_failed), .presence = OPTIONAL},
    {FIELD(inspection, nvidia_open), .presence = OPTIONAL},
    {FIELD(inspection, has_kfd), .presence = OPTIONAL},
    {FIELD(inspection, removal_rule), .presence = OPTIONAL},
    {FIELD(inspection, card_disabled), .presence = OPTIONAL},
    {FIELD(inspection, cardwire_blocks), .presence = OPTIONAL},
    {FIELD(inspection, lacks_opencl_loader), .presence = OPTIONAL},
    {ARRAY_FIELD(inspection, path_libraries, path_library), .presence = OPTIONAL},
    {ARRAY_FIELD(inspection, variables, daemon_variable), .presence = OPTIONAL},
    {FIELD(inspection, release), .presence = OPTIONAL},
    {FIELD(inspection, kernel), .presence = OPTIONAL},
    {FIELD(inspection, kernel_package), .presence = OPTIONAL},
    {FIELD(inspection, modules_gone), .presence = OPTIONAL},
    {FIELD(inspection, lacks_headers), .presence = OPTIONAL},
    {FIELD(inspection, secure_boot), .presence = OPTIONAL},
    {FIELD(inspection, signatures_required), .presence = OPTIONAL},
    {ARRAY_FIELD(inspection, module_blocks, module_block), .presence = OPTIONAL},
    {ARRAY_FIELD(inspection, nvidia_packages, package), .presence = OPTIONAL},
    {FIELD(inspection, nvidia_signed), .presence = OPTIONAL},
    {FIELD(inspection, nvidia_run_file), .presence = OPTIONAL},
    {FIELD(inspection, fabric_manager), .presence = OPTIONAL},
    {FIELD(inspection, lacks_fabric_manager), .presence = OPTIONAL},
    {FIELD(inspection, discrete_mux), .presence = OPTIONAL},
};
const struct schema inspection_schema = {STRUCT_SCHEMA(inspection, inspection_fields),
                                         .name = "inspect"};

bool denied_node_read(struct arena *arena, const char *path, struct denied_node *node)
{
    if (access(path, R_OK | W_OK) == 0 || (errno != EACCES && errno != EPERM))
        return false;
    *node = (struct denied_node){path, .by_cgroup = errno == EPERM};
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    struct group entry;
    struct group *group = NULL;
    char strings[64 * KIB];
    getgrgid_r(status.st_gid, &entry, strings, sizeof strings, &group);
    node->group = group ? arena_text(arena, group->gr_name) : NULL;
    node->group_excluded = !(status.st_mode & S_IRGRP) || !(status.st_mode & S_IWGRP);
    return true;
}
