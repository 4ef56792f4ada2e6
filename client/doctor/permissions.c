/* Rules about device files that the daemon's user or the caller may not open. */
#include "client/doctor/rules.h"

bool has_rocm(const struct state *state)
{
    array_each (runtime, state->runtimes)
        if (runtime->api == API_OPENCL && text_equal(runtime->vendor_id, VENDOR_AMD))
            return true;
    return false;
}

/* NVIDIA's compute goes through files of its own, and few machines with a Radeon have ROCm. */
static bool is_needed(const struct state *state, const struct denied_node *node)
{
    const struct gpu *gpu = state_gpu(state, node->gpu);
    if (text_equal(node->path, KFD_FILE))
        return has_rocm(state);
    return !gpu || !driver_is(gpu->driver, "nvidia") || !text_starts_with(node->path, "/dev/dri/");
}

/* A device file that belongs to no single GPU is used by all GPUs of its vendor. */
static bool is_denied(struct denied_nodes nodes, const struct gpu *gpu)
{
    array_each (node, nodes) {
        const char *vendor_id = text_equal(node->path, KFD_FILE) ? VENDOR_AMD : VENDOR_NVIDIA;
        if (node->gpu ? text_equal(node->gpu, gpu->id) : text_equal(vendor_id, gpu->vendor_id))
            return true;
    }
    return false;
}

static void advise_joining(struct check *check, struct texts groups, bool for_daemon)
{
    array_each (group, groups)
        if (!texts_contain(check->caller->joined_groups, *group))
            add_step(check, "sudo usermod -aG %s \"$(id -un)\"", *group);
    if (check->finding.command)
        advise(check, "Join the group that owns them, then log in again.");
    else
        advise(check, "You have joined their group, but this session began before that. Log out "
                      "of every session, and in again.");
    if (for_daemon)
        add_restart_step(check);
}

static void cure_daemon_alone(struct check *check)
{
    say(check, "You may.");
    if (check->caller->is_root) {
        advise(check, "Give the daemon's user access to them, and restart it.");
    } else if (check->evidence->under_systemd) {
        advise(check, "Your systemd keeps the groups that it started with. Log out of every "
                      "session, or reboot.");
    } else {
        advise(check, "Stop the daemon; the next command starts it with your groups.");
        add_restart_step(check);
    }
}

static void describe(struct check *check, struct denied_nodes nodes, bool for_daemon)
{
    struct texts groups = {0};
    bool by_cgroup = false, group_excluded = false, group_helps = true, is_nvidias = false;
    bool caller_may = for_daemon && check->caller->denied_nodes.known;
    say(check,
        for_daemon ? "The daemon's user may not open" : "The daemon may, but you may not open");
    array_each (node, nodes) {
        say(check, "%s (group %s)%s", or_unknown(node->path), or_unknown(node->group),
            node + 1 < nodes.items + nodes.count ? "," : ".");
        by_cgroup |= node->by_cgroup;
        group_excluded |= node->group_excluded;
        is_nvidias |= text_starts_with(node->path, NVIDIA_FILE_PREFIX);
        group_helps &= node->group && !text_equal(node->group, "root") && !node->group_excluded;
        caller_may &= !array_find(check->caller->denied_nodes, path, node->path);
        if (node->group && !texts_contain(groups, node->group))
            *array_add(check->arena, &groups) = node->group;
    }
    if (by_cgroup) {
        say(check, "A control group refuses that, whatever the owner and the mode.");
        advise(check, "Ask for the GPU when starting the job or the container. A service needs "
                      "DeviceAllow= in its unit.");
    } else if (for_daemon && check->evidence->status.system) {
        advise(check, "Give the system daemon's user access to them, and restart it.");
    } else if (check->inspection->container && !group_excluded) {
        advise(check, "Start this container with the GPU and with the files' group, as with docker "
                      "run --group-add and the group's number on the host.");
    } else if (check->gpu->withheld) {
        say(check, "It may use other GPUs, so it probably runs in a batch job that was not given "
                   "this one.");
        advise(check, "If you need it, ask for it when starting the job. Outside a job, give its "
                      "device file the same owner and mode as the others have.");
    } else if (caller_may) {
        cure_daemon_alone(check);
    } else if (!group_helps) {
        advise(check,
               "Their owner and mode let no group in. In a container or a batch job, ask "
               "for the GPU when starting it; elsewhere, correct %s.",
               is_nvidias ? "NVreg_DeviceFileMode and NVreg_DeviceFileGID in /etc/modprobe.d"
                          : "the files' udev rule");
    } else {
        advise_joining(check, groups, for_daemon);
    }
}

void device_denied(struct check *check)
{
    struct denied_nodes nodes = {0};
    array_each (node, check->inspection->denied_nodes)
        if (is_needed(check->state, node))
            *array_add(check->arena, &nodes) = *node;
    if (!is_denied(nodes, check->gpu))
        return;
    describe(check, nodes, true);
    /* A batch job is denied the GPUs of other jobs by design. */
    array_each (other, check->state->gpus)
        if (other->vendor_id && text_equal(other->vendor_id, check->gpu->vendor_id) &&
            other->usable && !is_denied(nodes, other))
            check->finding.severity = SEVERITY_NOTE;
}

/* Programs such as PyTorch include their own ROCm, which does not show up as a runtime. */
void rocm_denied(struct check *check)
{
    struct denied_node *node = array_find(check->inspection->denied_nodes, path, KFD_FILE);
    struct denied_nodes nodes = {.items = node, .count = node ? 1 : 0};
    if (!is_denied(nodes, check->gpu))
        return;
    describe(check, nodes, true);
    say(check, "Only ROCm needs that.");
}

/* The daemon may be the system's, or may have been started in another session. */
void caller_denied(struct check *check)
{
    struct denied_nodes nodes = {0};
    array_each (file, check->gpu->device_files) {
        const struct denied_node *node = array_find(check->caller->denied_nodes, path, *file);
        if (!node)
            return;
        *array_add(check->arena, &nodes) = *node;
    }
    if (nodes.count)
        describe(check, nodes, false);
}
