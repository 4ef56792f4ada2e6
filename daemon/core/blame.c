#include "base/text.h"
#include "daemon/core/account.h"
#include "protocol/times.h"

#include <inttypes.h>

#define DELIVERY_MS 50                /* facts of one moment reach the core this close together */
#define WAKE_DELAY_MS (2 * SECOND_MS) /* a GPU may take this long to show that it is awake */

struct suspects suspects_of_scan(struct actions actions, struct number previous_ago_ms,
                                 int64_t now_ms)
{
    int64_t unseen_ms = now_ms - (int64_t)number_or(previous_ago_ms, DELIVERY_MS);
    return (struct suspects){actions, unseen_ms, unseen_ms - WAKE_DELAY_MS, now_ms};
}

/* The first or the last since `from_ms`. Of several at one time it takes the newest process. */
static const struct action *find(const struct suspects *suspects, const char *gpu_id,
                                 enum action_kind kind, int64_t from_ms, bool last)
{
    const struct action *found = NULL;
    array_each (action, suspects->actions) {
        if (action->kind != kind || action->at_ms < from_ms || action->at_ms > suspects->now_ms ||
            !text_equal(action->gpu, gpu_id))
            continue;
        if (!found || (action->at_ms == found->at_ms ? action->process.pid > found->process.pid
                                                     : (action->at_ms > found->at_ms) == last))
            found = action;
    }
    return found;
}

static const struct action *unless_rivalled(const struct suspects *suspects,
                                            const struct action *action, int64_t rival_ms)
{
    return action && (action->at_ms >= suspects->unseen_ms || action->at_ms > rival_ms) ? action
                                                                                        : NULL;
}

/* The trace has the moment at which the GPU began to resume, which may be before the last scan. */
static const struct action *find_traced(const struct suspects *suspects, const char *gpu_id)
{
    return find(suspects, gpu_id, ACTION_WOKE, suspects->earliest_ms - WAKE_DELAY_MS, true);
}

void suspects_blame_kernel(const struct suspects *suspects, struct events events)
{
    array_each (event, events) {
        if (event->type == EVENT_WAKE && !event->cause && find_traced(suspects, event->gpu)) {
            event->cause = CAUSE_KERNEL;
            event->certain = YES;
        }
    }
}

/* Only the first to open it since it was last seen asleep can have woken it. */
const struct action *suspects_waker(const struct suspects *suspects, const char *gpu_id,
                                    int64_t rival_ms)
{
    const struct action *traced = find_traced(suspects, gpu_id);
    if (traced)
        return traced->process.pid ? traced : NULL;
    const struct action *action = find(suspects, gpu_id, ACTION_OPENED, suspects->unseen_ms, false);
    if (!action)
        action = find(suspects, gpu_id, ACTION_USED, suspects->earliest_ms, false);
    if (!action)
        action = find(suspects, gpu_id, ACTION_OPENED, suspects->earliest_ms, true);
    return unless_rivalled(suspects, action, rival_ms);
}

/* Closing a device file wakes a GPU too. */
const struct action *suspects_closer(const struct suspects *suspects, const char *gpu_id)
{
    return find_traced(suspects, gpu_id)
               ? NULL
               : find(suspects, gpu_id, ACTION_RELEASED, suspects->unseen_ms, false);
}

const struct action *suspects_last_holder(const struct suspects *suspects, const char *gpu_id,
                                          int64_t rival_ms)
{
    int64_t from_ms = suspects->unseen_ms - SLEEP_DELAY_MS;
    return unless_rivalled(suspects, find(suspects, gpu_id, ACTION_RELEASED, from_ms, true),
                           rival_ms);
}

const char *blame(struct arena *arena, struct event *event, const struct action *action)
{
    const char *opened = action->sysfs_file
                             ? arena_printf(arena, "read its %s", path_name(action->sysfs_file))
                             : "opened it";
    if (!action->process.pid)
        return arena_printf(arena, "a program that could not be identified %s", opened);
    event->process = COPY(arena, process, &action->process);
    event->certain = tristate_of(action->kind == ACTION_WOKE);
    const char *deed = action->kind == ACTION_OPENED ? opened
                       : action->kind == ACTION_WOKE ? "woke it"
                       : action->kind == ACTION_USED ? "used it"
                       : event->type == EVENT_SWITCH ? "let go of the other GPU"
                                                     : "let go of it";
    const char *starter =
        action->started_by ? arena_printf(arena, ", started by %s,", action->started_by) : "";
    return arena_printf(arena, "%s (pid %" PRId64 ")%s %s",
                        action->process.name ? action->process.name : "a process",
                        action->process.pid, starter, deed);
}

/* A GPU may have begun to resume since the scan that saw it asleep. */
void suspects_dismiss(struct actions *actions, struct events events)
{
    uint32_t types = BIT(EVENT_WAKE) | BIT(EVENT_SLEEP) | BIT(EVENT_SWITCH) | BIT(EVENT_REMOVED);
    array_each (event, events)
        if (types & BIT(event->type))
            array_remove_if(action, *actions,
                            (action->kind != ACTION_WOKE || event->type != EVENT_SLEEP) &&
                                (text_equal(action->gpu, event->gpu) ||
                                 text_equal(action->gpu, event->from.gpu)));
}
