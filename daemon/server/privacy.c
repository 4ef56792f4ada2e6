#include "daemon/server/privacy.h"

#include "daemon/platform.h"
#include "daemon/server/server.h"

static bool may_see(struct number owner, uid_t uid)
{
    return number_or(owner, -1) == uid || server_trusts(uid);
}

static struct held_times visible_times(struct arena *arena, struct held_times times, uid_t uid)
{
    struct held_times shown = {.known = times.known};
    array_each (time, times)
        if (may_see(time->process.uid, uid))
            *array_add(arena, &shown) = *time;
    return shown;
}

/* The time stays, so that the charges still add up. Returns whether any was changed. */
static bool hide_programs(struct arena *arena, struct charges *charges, uid_t uid)
{
    struct charges shown = {.known = charges->known};
    bool changed = false;
    array_each (charge, *charges) {
        struct charge *copy = array_add(arena, &shown);
        *copy = *charge;
        if (reason_names_a_program(charge->code) && !may_see(charge->uid, uid)) {
            copy->name = KEYWORD(reason_code, charge->code);
            copy->uid = (struct number){0};
            changed = true;
        }
    }
    *charges = shown;
    return changed;
}

bool privacy_redact_users(struct arena *arena, struct user_times *times, uid_t uid)
{
    struct user_times shown = {.known = times->known};
    bool changed = false;
    array_each (time, *times) {
        bool is_private = time->uid.known && !may_see(time->uid, uid);
        *array_add(arena, &shown) =
            is_private ? (struct user_time){.from = time->from, time->to, time->ms} : *time;
        changed |= is_private;
    }
    *times = shown;
    return changed;
}

static const struct process *if_visible(const struct process *process, uid_t uid)
{
    return process && may_see(process->uid, uid) ? process : NULL;
}

bool privacy_redact_event(struct arena *arena, struct event *event, uid_t uid)
{
    size_t held_count = event->held_by.count;
    event->held_by = visible_times(arena, event->held_by, uid);
    bool changed = hide_programs(arena, &event->charges, uid);
    changed |= privacy_redact_users(arena, &event->used_by, uid);
    if (!event->process || may_see(event->process->uid, uid))
        return changed || event->held_by.count < held_count;
    event->process = NULL;
    event->cause = "a process of another user";
    return true;
}

void privacy_redact_reason(struct first_reason *reason, uid_t uid)
{
    if (reason->process && !may_see(reason->process->uid, uid))
        *reason = (struct first_reason){reason->code, "a process of another user keeps it awake",
                                        .certain = reason->certain};
}

struct holders *privacy_redact_holders(struct arena *arena, const struct holders *holders,
                                       uid_t uid)
{
    struct holders *shown = COPY(arena, holders, holders);
    if (!shown || server_trusts(uid))
        return shown;
    array_remove_if(process, shown->processes, !may_see(process->uid, uid));
    shown->hidden |= shown->processes.count < holders->processes.count;
    array_each (opener, shown->openers) {
        if (!may_see(opener->process.uid, uid)) {
            opener->process = (struct process){0};
            opener->started_by = NULL;
            opener->role = ROLE_NONE;
        }
    }
    array_each (period, shown->awake) {
        period->held_by = visible_times(arena, period->held_by, uid);
        hide_programs(arena, &period->charges, uid);
        period->woken_by = if_visible(period->woken_by, uid);
        array_remove_if(use, period->uses, !may_see(use->process.uid, uid));
    }
    array_remove_if(run, shown->waking, run->process && !if_visible(run->process, uid));
    return shown;
}

struct holders *privacy_redact_who(struct arena *arena, const struct holders *who,
                                   const struct peer *peer)
{
    struct holders *shown = privacy_redact_holders(arena, who, peer->uid);
    bool any_job = false;
    array_each (process, who->processes)
        any_job |= process->job == YES && !may_see(process->uid, peer->uid);
    if (!any_job || !platform_peer_sees_processes(peer->fd))
        return shown;

    shown->processes = (struct holder_list){.known = true};
    array_each (process, who->processes) {
        if (may_see(process->uid, peer->uid))
            *array_add(arena, &shown->processes) = *process;
        else if (process->job == YES)
            *array_add(arena, &shown->processes) = (struct holder){process->gpu,
                                                                   process->pid,
                                                                   process->name,
                                                                   .user = process->user,
                                                                   .unit = process->unit,
                                                                   .uid = process->uid,
                                                                   .job = YES,
                                                                   .partition = process->partition};
    }
    shown->hidden = who->hidden || shown->processes.count < who->processes.count;
    return shown;
}

struct sample privacy_redact_sample(struct arena *arena, const struct sample *sample, uid_t uid)
{
    struct sample *shown = COPY(arena, sample, sample);
    array_each (device, shown->devices)
        array_each (process, device->processes)
            if (!may_see(process->uid, uid))
                *process = (struct holder){process->gpu, .job = holder_only_computes(process) ? YES
                                                                : process->role               ? NO
                                                                                : process->job};
    return *shown;
}

struct holder_update privacy_redact_update(struct arena *arena, const struct holder_update *fact,
                                           uid_t uid)
{
    struct holder_update shown = {*privacy_redact_holders(arena, &fact->table, uid),
                                  {.known = fact->opens.known}};
    array_each (open, fact->opens)
        *array_add(arena, &shown.opens) =
            may_see(open->process.uid, uid)
                ? *open
                : (struct device_open){open->gpu, open->file, .ago_ms = open->ago_ms};
    return shown;
}

struct pids ARRAY_OF(int64_t);

static void disguise(struct arena *arena, struct holder_list processes, struct pids *hidden,
                     uid_t uid)
{
    array_each (process, processes) {
        size_t index = 0;
        while (index < hidden->count && hidden->items[index] != process->pid)
            index++;
        if (index == hidden->count && may_see(process->uid, uid))
            continue;
        if (index == hidden->count)
            *array_add(arena, hidden) = process->pid;
        *process = (struct holder){process->gpu, -(int64_t)index - 1, .job = process->job};
    }
}

void privacy_disguise_processes(struct arena *arena, const struct holders *holders,
                                struct gpu_samples samples, uid_t uid)
{
    struct pids hidden = {0};
    /* A process's user comes from the table, which is more exact than a driver's list. */
    array_each (sample, samples) {
        array_each (process, sample->processes) {
            const struct holder *own =
                holders ? holders_find(holders->processes, process->pid) : NULL;
            process->uid = own ? own->uid : process->uid;
        }
        disguise(arena, sample->processes, &hidden, uid);
    }
    if (holders)
        disguise(arena, holders->processes, &hidden, uid);
}
