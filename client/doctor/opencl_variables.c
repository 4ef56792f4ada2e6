/* Where the caller's environment and the daemon's lead OpenCL to different GPUs. */
#include "client/doctor/rules.h"

#include "protocol/drivers.h"

#include <string.h>

#define RUSTICL "RUSTICL_ENABLE"

/* Variables without which a driver leaves some GPUs out. */
static const struct {
    const char *vendor_id, *variable;
} switches[] = {
    {VENDOR_AMD, "HSA_OVERRIDE_GFX_VERSION"},
    {VENDOR_AMD, "ROC_ENABLE_PRE_VEGA"},
    {VENDOR_INTEL, "OverrideGpuAddressSpace"},
};

static bool is_same_library(const struct check *check, const char *a, const char *b)
{
    return check->caller->same_file(a, b) || text_equal(path_name(a), path_name(b));
}

static bool caller_registers(const struct check *check, const char *library)
{
    array_each (own, check->caller->opencl_libraries)
        if (is_same_library(check, *own, library))
            return true;
    return !check->caller->opencl_libraries.known;
}

static bool enables_rusticl(const struct check *check, const char *value)
{
    for (char *rest = arena_text(check->arena, rusticl_driver(check->gpu)); rest;)
        if (text_contains(value, strsep(&rest, ",")))
            return true;
    return value && !rusticl_driver(check->gpu);
}

/* The variable by which the daemon gets this GPU from the driver and the caller does not. */
static const char *missing_switch(const struct check *check, const struct runtime *runtime)
{
    const char *own = check->caller->variable(RUSTICL);
    if (is_rusticl(runtime))
        return text_equal(own, daemon_variable(check, RUSTICL)) || enables_rusticl(check, own)
                   ? NULL
                   : RUSTICL;
    for (size_t i = 0; i < COUNT(switches); i++)
        if (text_equal(runtime->vendor_id, switches[i].vendor_id) &&
            daemon_variable(check, switches[i].variable) &&
            !check->caller->variable(switches[i].variable))
            return switches[i].variable;
    return NULL;
}

static const char *missing_folder(const struct check *check, const struct runtime *runtime)
{
    const struct path_library *found = found_by_library_path(check, runtime);
    return found && !found->otherwise && !variable_lists(check, "LD_LIBRARY_PATH", found->folder)
               ? found->folder
               : NULL;
}

static void cure_unregistered(struct check *check, const struct runtime *runtime)
{
    const char *variable = "OCL_ICD_VENDORS";
    if (texts_contain(check->inspection->opencl_from_environment, runtime->name))
        variable = "OCL_ICD_FILENAMES";
    else if (text_equal(check->caller->variable(variable), daemon_variable(check, variable)))
        variable = "OPENCL_VENDOR_PATH";

    const char *theirs = daemon_variable(check, variable);
    if (text_equal(theirs, check->caller->variable(variable)))
        say(check, "Your loader does not find its driver, %s.", runtime->library);
    else if (theirs)
        say(check, "Its driver, %s, is registered only by the daemon's %s.", runtime->library,
            variable);
    else
        say(check, "Your %s leaves out its driver, %s.", variable, runtime->library);
    if (!theirs && check->caller->variable(variable)) {
        advise(check, "Unset %s, here and wherever it is set.", variable);
        add_step(check, "unset %s", variable);
    } else {
        register_library(check, runtime->library);
    }
}

static void cure_switch(struct check *check, const char *variable)
{
    const char *value = daemon_variable(check, variable);
    value = value ? value : rusticl_driver(check->gpu);
    say(check, "The daemon finds it with %s=%s, which your environment lacks.", variable, value);
    advise(check, "Set %s, here and in your profile.", variable);
    add_step(check, "export %s=%s", variable, value);
}

void opencl_gpu_hidden(struct check *check)
{
    const struct runtime *runtime = NULL;
    array_each (device, check->gpu->devices[API_OPENCL]) {
        runtime = array_find(check->state->runtimes, name, device->runtime);
        if (!runtime || !runtime->library ||
            (caller_registers(check, runtime->library) && !missing_folder(check, runtime) &&
             !missing_switch(check, runtime)))
            return;
    }
    if (!runtime || !check->inspection->variables.known)
        return;
    say(check, "Your programs will not find it in OpenCL.");
    if (!caller_registers(check, runtime->library)) {
        cure_unregistered(check, runtime);
    } else if (missing_switch(check, runtime)) {
        cure_switch(check, missing_switch(check, runtime));
    } else {
        say(check, "Its driver is in a folder that only the daemon's LD_LIBRARY_PATH lists.");
        advise_library_path(check, missing_folder(check, runtime));
    }
}

static bool only_caller_has(const struct check *check, const char *variable)
{
    const char *own = check->caller->variable(variable);
    return own && *own && !text_equal(own, daemon_variable(check, variable));
}

static bool registers_more(const struct check *check)
{
    array_each (own, check->caller->opencl_libraries) {
        bool known = false;
        array_each (runtime, check->state->runtimes)
            known |= runtime->library && is_same_library(check, *own, runtime->library);
        if (!known)
            return true;
    }
    return false;
}

/* The caller's variable that may show the GPU and that the daemon lacks, or NULL. */
static const char *find_advantage(const struct check *check)
{
    static const char *const registers[] = {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"};
    for (size_t i = 0; i < COUNT(registers); i++)
        if (only_caller_has(check, registers[i]) && registers_more(check))
            return registers[i];
    array_each (runtime, check->state->runtimes) {
        if (is_rusticl(runtime) && only_caller_has(check, RUSTICL) && rusticl_driver(check->gpu) &&
            enables_rusticl(check, check->caller->variable(RUSTICL)))
            return RUSTICL;
        for (size_t i = 0; i < COUNT(switches); i++)
            if (text_equal(runtime->vendor_id, switches[i].vendor_id) &&
                text_equal(check->gpu->vendor_id, runtime->vendor_id) &&
                only_caller_has(check, switches[i].variable))
                return switches[i].variable;
    }
    return NULL;
}

void opencl_daemon_behind(struct check *check)
{
    const char *variable = check->inspection->variables.known ? find_advantage(check) : NULL;
    if (check->gpu->supports[API_OPENCL] != NO || !variable)
        return;
    say(check,
        "The daemon does not find it in OpenCL, but your programs may: the daemon was "
        "started without your %s.",
        variable);
    advise(check, "Restart the daemon with that variable.");
    add_restart_with_step(check, variable);
}
