/* The rules that the table in rules.c lists, and what they share. */
#pragma once

#include "client/doctor/check.h"

/* If something is wrong, a rule says what, advises a cure, and may lower the severity. */
typedef void rule_check(struct check *check);

/* system.c */
rule_check mux_loses_card, mux_pending, history_not_stored, holders_not_watched, scans_late;

/* kernel_driver.c */
rule_check no_driver, nouveau_has_no_cuda, update_pending;
bool cure_unsigned_module(struct check *check); /* false unless NVIDIA's will be refused for that */

/* flatpak.c */
rule_check flatpak_driver_missing;

/* health.c */
rule_check gpu_fault, sampler_failing;

/* permissions.c */
rule_check device_denied, rocm_denied, caller_denied;
bool has_rocm(const struct state *state);

/* absence.c */
rule_check gpu_removed, no_usable_gpu;

/* device_files.c */
rule_check device_file_missing, kfd_missing, kfd_left_out, gpu_withheld;
bool is_missing(const struct check *check, const char *file);
bool is_offered(const struct gpu *gpu); /* by an API, in an answer that is not stale */
const char *vendor_device_file(const struct gpu *gpu); /* NULL if it has none of its vendor's */
void advise_passing(struct check *check, const char *docker_option);
bool cure_missing_nvidia_file(struct check *check); /* false if none is missing */

/* nvidia_module.c */
rule_check nvidia_module_unfit;
bool cure_unfit_module(struct check *check); /* false unless it is unfit for the GPU */

/* wsl.c */
rule_check wsl_file_missing, wsl_wrong_library, wsl_library_missing, wsl_cuda_failed;

/* variables.c */
rule_check cuda_hidden, rocm_hidden, cuda_only_for_daemon, cuda_other_library, software_forced;
const char *daemon_variable(const struct check *check, const char *name);
const struct path_library *found_by_library_path(const struct check *check,
                                                 const struct runtime *runtime);
void advise_library_path(struct check *check, const char *folder);

/* cuda_library.c */
rule_check cuda_library_missing, cuda_stub;
bool cuda_failed_with(const struct runtime *cuda, int code);
bool drop_from_loader_path(struct check *check, const char *library); /* false if not in it */
void put_on_loader_path(struct check *check, const char *copy);
void put_first_on_library_path(struct check *check, const char *copy);
bool container_lacks_gpu(const struct check *check); /* under NVIDIA's driver */
void cure_jetson(struct check *check);
bool cure_wrong_copy(struct check *check, const char *module); /* false if there is no such cure */

/* cuda.c, and the results of cuInit that it knows */
rule_check mig_has_no_partition, cuda_version_mismatch, cuda_failed, cuda_implausible,
    cuda_gpu_missing;
enum {
    CUDA_STUB = 34,
    CUDA_SYSTEM_CALL = 304,
    CUDA_NOT_READY = 802,
    CUDA_MISMATCH,
    CUDA_NO_COMPAT,
    CUDA_UNKNOWN = 999
};

/* runtimes.c */
rule_check opencl_loader_missing, runtime_denied, probe_crashed, probe_timed_out,
    opencl_driver_broken;
bool may_disable_driver(const struct check *check);
void say_fault(struct check *check, const char *fault); /* of the runtime, with its error */

/* opencl.c */
rule_check opencl_gpu_missing;
const char *rusticl_driver(const struct gpu *gpu); /* what RUSTICL_ENABLE calls it, or NULL */
bool is_rusticl(const struct runtime *runtime);
void register_library(struct check *check, const char *library);

/* opencl_variables.c */
rule_check opencl_gpu_hidden, opencl_daemon_behind;

/* vulkan.c */
rule_check vulkan_driver_broken, vulkan_loader_missing, vulkan_software_only, vulkan_gpu_missing;

/* vulkan_variables.c */
rule_check vulkan_gpu_hidden;
bool is_vulkan_driver_of(const struct runtime *runtime, const struct gpu *gpu); /* as we know it */
void advise_unset_override(struct check *check);

/* sleep.c */
rule_check never_sleeps;
