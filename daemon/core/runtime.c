#include "daemon/core/runtime.h"

#include "base/buffer.h"
#include "daemon/core/steps.h"
#include "protocol/drivers.h"

struct known_runtime *runtime_find(struct known_runtimes runtimes, enum api api, const char *name)
{
    array_each (runtime, runtimes)
        if (runtime->api == api && text_equal(runtime->name, name))
            return runtime;
    return NULL;
}

static struct known_runtime follow(struct arena *arena, const struct known_runtime *known,
                                   const struct scanned_runtime *listing, bool watched)
{
    struct known_runtime runtime = {listing->api, listing->name, .installed = watched};
    if (known)
        runtime = *known;
    else if (watched)
        runtime.plan.cause = arena_printf(arena, "the driver %s was installed", listing->name);
    if (known && known->lacks_loader != listing->lacks_loader)
        runtime.plan.cause = arena_printf(arena, "the %s loader was %s", apis[runtime.api].title,
                                          known->lacks_loader ? "installed" : "removed");
    else if (known && !text_equal(known->fingerprint, listing->fingerprint))
        runtime.plan.cause = !known->fingerprint    ? "the driver's library was installed"
                             : listing->fingerprint ? "the driver's library was updated"
                                                    : "the driver's library was removed";
    runtime.library = listing->library;
    runtime.fingerprint = listing->fingerprint;
    runtime.manifest = listing->manifest;
    runtime.other_manifests = listing->other_manifests;
    runtime.lacks_loader = listing->lacks_loader;
    runtime.plan.confinable = listing->confinable;
    return runtime;
}

struct known_runtimes runtimes_follow(struct arena *arena, struct known_runtimes *runtimes,
                                      struct scanned_runtimes listed, bool watched)
{
    struct known_runtimes old = *runtimes;
    *runtimes = (struct known_runtimes){0};
    array_each (listing, listed)
        if (!runtime_find(*runtimes, listing->api, listing->name))
            *array_add(arena, runtimes) =
                follow(arena, runtime_find(old, listing->api, listing->name), listing, watched);
    array_remove_if(runtime, old, runtime_find(*runtimes, runtime->api, runtime->name));
    return old;
}

const struct known_device *runtime_device(const struct known_runtime *runtime, const char *gpu_id)
{
    return array_find(runtime->devices, gpu, gpu_id);
}

static const struct api_driver *driver_of(const struct known_runtime *runtime)
{
    return api_driver_find(runtime->api, runtime->name, runtime->library);
}

const char *runtime_vendor_id(const struct known_runtime *runtime)
{
    const struct api_driver *driver = driver_of(runtime);
    return driver ? driver->vendor_id : NULL;
}

static bool may_serve(const struct known_runtime *runtime, const struct known_gpu *gpu)
{
    const struct api_driver *driver = driver_of(runtime);
    const struct scanned_gpu *scanned = &gpu->scan;
    if (!driver)
        return true;
    /* In some containers, and under WSL2, the scan sees no kernel driver. */
    const char *kernel_driver = driver_name(scanned->driver);
    if (!kernel_driver && gpu->in_vendor_api)
        return text_equal(driver->vendor_id, scanned->vendor_id);
    return api_driver_serves(driver, scanned->vendor_id, scanned->device_id, kernel_driver);
}

/* Systems install Vulkan drivers by the dozen. Each needs its own kernel driver. */
static bool is_unused(const struct known_runtime *runtime, struct known_gpus gpus)
{
    const struct api_driver *driver = driver_of(runtime);
    array_each (gpu, gpus)
        if (may_serve(runtime, gpu))
            return false;
    return driver && driver->kernel_drivers;
}

bool runtime_serves(const struct known_runtime *runtime, const struct known_gpu *gpu)
{
    return may_serve(runtime, gpu) || runtime_device(runtime, gpu->scan.id);
}

bool runtime_strays_to(const struct known_runtime *runtime, const struct known_gpu *gpu)
{
    const struct api_driver *driver = driver_of(runtime);
    return driver && gpu->scan.driver && kind_is_discrete(gpu->scan.kind) &&
           api_driver_reaches(driver, gpu->scan.vendor_id) && !runtime_serves(runtime, gpu);
}

bool runtime_opens(const struct known_runtime *runtime, const struct known_gpu *gpu)
{
    return runtime_serves(runtime, gpu) ||
           (!runtime->plan.confinable && runtime_strays_to(runtime, gpu));
}

static bool answer_is_put_off(const struct probe_plan *plan)
{
    return (plan->need == NEED_ANSWER && plan->would_wake) ||
           (plan->recheck == NEED_ANSWER && (plan->would_wake || plan->would_delay));
}

enum runtime_status runtime_status_of_missing_file(const struct known_runtime *runtime)
{
    if (runtime->lacks_loader || (!runtime->fingerprint && !apis[runtime->api].has_drivers))
        return RUNTIME_ABSENT;
    return !runtime->fingerprint && runtime->manifest ? RUNTIME_FAILED : RUNTIME_UNKNOWN;
}

enum runtime_status runtime_status(const struct known_runtime *runtime)
{
    const struct probe_plan *plan = &runtime->plan;
    enum runtime_status last = runtime->outcome.status;
    if (status_is_failing(last) ||
        (last == RUNTIME_ABSENT && (!runtime->fingerprint || runtime->lacks_loader)))
        return last;
    bool is_put_off =
        answer_is_put_off(plan) || ((plan->need || plan->recheck) && plan->would_wake);
    if (is_put_off && !plan->running)
        return RUNTIME_DEFERRED;
    return last ? last : RUNTIME_PENDING;
}

bool runtime_is_stale(const struct known_runtime *runtime)
{
    return status_is_failing(runtime->outcome.status) || answer_is_put_off(&runtime->plan);
}

void runtime_want(struct known_runtime *runtime, enum need need, const char *cause)
{
    if (need > runtime->plan.need)
        runtime->plan.need = need;
    if (!runtime->plan.cause)
        runtime->plan.cause = cause;
}

void runtime_want_recheck(struct known_runtime *runtime, enum need need, const char *cause)
{
    if (runtime->plan.unused || status_is_failing(runtime->outcome.status)) {
        runtime_want(runtime, need, cause); /* no probe will run, or there is nothing to confirm */
        return;
    }
    if (need > runtime->plan.recheck)
        runtime->plan.recheck = need;
    runtime_want(runtime, NEED_NONE, cause);
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

/* The cache stores this text, so its form must not change. */
static const char *describe_basis(struct arena *arena, const struct known_runtime *runtime,
                                  struct known_gpus gpus)
{
    struct buffer basis = {0};
    buffer_printf(&basis, "%s %s ", or_dash(runtime->library), or_dash(runtime->fingerprint));
    if (runtime->lacks_loader)
        buffer_add_text(&basis, "no loader, ");
    array_each (gpu, gpus) {
        const struct driver *driver = gpu->scan.driver;
        if (!gpu->api_only && gpu->scan.state != STATE_OFF && may_serve(runtime, gpu))
            buffer_printf(&basis, "%s %s %s %s %s, ", gpu->scan.id, or_dash(gpu->scan.device_id),
                          or_dash(driver_name(driver)), or_dash(driver ? driver->version : NULL),
                          gpu->scan.accessible == NO ? "denied" : "");
    }
    return arena_adopt(arena, buffer_finish(&basis));
}

static bool would_wake(const struct known_runtime *runtime, struct known_gpus gpus)
{
    array_each (gpu, gpus) {
        /* No driver here can reach a card that is passed through to a virtual machine. */
        bool sleeps =
            gpu->scan.state == STATE_ASLEEP && kind_is_discrete(gpu->scan.kind) && !gpu->scan.guest;
        if ((sleeps || gpu->scan.switches_on_use) && runtime_opens(runtime, gpu))
            return true;
    }
    return false;
}

bool runtime_observe(struct arena *arena, struct known_runtime *runtime, struct known_gpus gpus)
{
    struct probe_plan *plan = &runtime->plan;
    const char *basis = describe_basis(arena, runtime, gpus);
    bool first_look = !plan->basis;
    bool changed = !text_equal(basis, first_look ? runtime->basis : plan->basis);
    plan->basis = basis;

    bool was_unused = plan->unused;
    plan->unused = is_unused(runtime, gpus);
    changed |= !first_look && plan->unused != was_unused;
    plan->running &= !plan->unused; /* the scheduler forgets it */

    bool was_deferred = plan->would_wake;
    plan->would_wake = would_wake(runtime, gpus);
    if (was_deferred && !plan->would_wake && plan->need == NEED_CONFIRMATION)
        plan->need = NEED_NONE;
    if (was_deferred && !plan->would_wake && plan->recheck == NEED_CONFIRMATION)
        plan->recheck = NEED_NONE;

    plan->just_changed |= changed && !first_look;
    plan->outdated |= changed && plan->running;
    if (changed || (first_look && status_is_failing(runtime->outcome.status)))
        runtime_want(runtime, NEED_ANSWER, NULL);
    else if (first_look)
        runtime_want_recheck(runtime, NEED_CONFIRMATION, NULL);
    return changed;
}

bool runtime_misses_a_gpu(const struct known_runtime *runtime, struct known_gpus gpus)
{
    const char *vendor_id = runtime_vendor_id(runtime);
    array_each (gpu, gpus)
        if (vendor_id && text_equal(gpu->scan.vendor_id, vendor_id) && gpu_is_usable(gpu) &&
            may_serve(runtime, gpu) && !runtime_device(runtime, gpu->scan.id))
            return true;
    return false;
}
