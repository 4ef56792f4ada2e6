/* Programs that keep a GPU awake: by using it, by polling it, or by how they hold it. */
#include "reasons/inquiry.h"

#include "protocol/times.h"

#define SOUND_STREAM_PREFIX SOUND_FILE_PREFIX "pcm"

#define SHARER_LIMIT 16

enum use { USE_NONE, USE_OPEN_FILE, USE_MONITORING, USE_SOUND, USE_COMPUTE_FILE, USE_WORK };

static const struct opener *find_poller(const struct inquiry *inquiry, const char *name)
{
    array_each (opener, inquiry->evidence->holders.openers)
        if (opener->polling && text_equal(opener->gpu, inquiry->gpu->id) &&
            text_equal(opener->process.name, name))
            return opener;
    return NULL;
}

/* The card's sound device is another PCI function, which the GPU's driver does not count. */
static bool holds_gpu_itself(const struct holder *holder)
{
    array_each (file, holder->files)
        if (!text_starts_with(*file, SOUND_FILE_PREFIX))
            return true;
    return !holder->files.count;
}

static enum use use_of(const struct inquiry *inquiry, const struct holder *holder)
{
    /* The GPU that draws the desktop always does a little work for many programs. */
    bool shows_desktop = inquiry->facts->lit_displays.count > 0;
    if (holds_only_copies(holder) || holder->role == ROLE_SERVICE)
        return USE_NONE;
    if (holder->job == YES || (!shows_desktop && number_or(holder->utilization_percent, 0) > 0))
        return USE_WORK;
    if (holder->role == ROLE_MONITOR)
        return shows_desktop || find_poller(inquiry, holder->name) ? USE_NONE : USE_MONITORING;
    if (holder_has_compute_file(holder) && holder->job != NO)
        return USE_COMPUTE_FILE;
    if (holder_has_file(holder, SOUND_STREAM_PREFIX))
        return USE_SOUND;
    bool counts = inquiry->facts->held_awake_when_open && holds_gpu_itself(holder);
    return counts ? USE_OPEN_FILE : USE_NONE;
}

static void advise_display_server(struct inquiry *inquiry, const struct holder *holder)
{
    reason_say(inquiry, "It is the display server, which opens every GPU to find its displays.");
    reason_advise(inquiry, "Leave %s running, and set it to use only the integrated GPU.",
                  holder->name ? holder->name : "it");
}

static void advise_user(struct inquiry *inquiry, const struct holder *holder, enum use use)
{
    if (use == USE_SOUND)
        reason_advise(inquiry, "Stop the sound, or choose another sound output.");
    else if (role_is_desktop(holder->role) && is_on_mac(inquiry))
        reason_advise(inquiry, "Leave it running: it draws the screen for other programs.");
    else if (holder->role == ROLE_SOUND_SERVER)
        reason_advise(inquiry, "Leave it running, and end any screen sharing or recording.");
    else if (role_is_desktop(holder->role))
        advise_display_server(inquiry, holder);
    else if (use == USE_WORK && is_laptop_card(inquiry))
        reason_advise(inquiry, "Let it finish or quit it, or start it on the integrated GPU with "
                               "'whichgpu run --gpu igpu --only -- PROGRAM'.");
    else if (use == USE_WORK)
        reason_advise(inquiry, "Let it finish, or quit it.");
    else if (use == USE_MONITORING)
        reason_advise(inquiry, "Quit it. 'whichgpu top' is a monitor that lets the GPU sleep.");
    else
        reason_advise(inquiry, "Quit it if it does not need this GPU.");
}

static void add_user(struct inquiry *inquiry, const struct holder *holder, enum use use)
{
    static const char *const deeds[] = {
        [USE_OPEN_FILE] = "holds it",
        [USE_MONITORING] = "is reading its load and sensors",
        [USE_SOUND] = "has a stream open on its HDMI audio",
        [USE_COMPUTE_FILE] = "has it open for computing",
        [USE_WORK] = "is using it",
    };
    struct process process = holder_process(holder);
    reason_add(inquiry, REASON_PROCESS, &process, "%s %s", process_words(inquiry->arena, process),
               deeds[use]);
    if (use == USE_WORK && number_or(holder->utilization_percent, 0) >= 1)
        reason_say(inquiry, "Its load is %.0f%%.", holder->utilization_percent.value);
    if (use == USE_WORK && holder->gpu_time_ms.known)
        reason_say(inquiry, "It has had %.1f s of GPU time.",
                   holder->gpu_time_ms.value / SECOND_MS);
    if (use == USE_COMPUTE_FILE)
        reason_say(inquiry, "A CUDA or ROCm program keeps a GPU awake even while it is idle.");
    if (use == USE_OPEN_FILE && is_on_mac(inquiry))
        reason_say(inquiry, "It is on the mux's list of the tasks that force this GPU on.");
    else if (use == USE_OPEN_FILE)
        reason_say(inquiry, "This GPU sleeps only while no program holds it.");
    advise_user(inquiry, holder, use);
    if (use == USE_OPEN_FILE && driver_is(inquiry->gpu->driver, "nvidia"))
        reason_advise(inquiry, "Or stop setting NVreg_DynamicPowerManagement to 1: in its other "
                               "modes NVIDIA's driver lets an idle GPU sleep while it is held.");
}

void find_users(struct inquiry *inquiry)
{
    const struct reasons *found = &inquiry->result.reasons;
    holders_sort_busiest_first(inquiry->holders);
    for (enum use use = USE_WORK; use > USE_NONE && !(inquiry->only_first && found->count); use--)
        array_each (holder, inquiry->holders)
            if (use_of(inquiry, holder) == use &&
                !(inquiry->only_first && found->count == SHARER_LIMIT))
                add_user(inquiry, holder, use);
}

static bool is_blamed(const struct inquiry *inquiry, int64_t pid)
{
    array_each (reason, inquiry->result.reasons)
        if (reason->process && reason->process->pid == pid)
            return true;
    return false;
}

/* Whether it is a program that could be using the GPU without that being measured. */
static bool may_be_working(const struct inquiry *inquiry, const struct holder *holder)
{
    return !holder->role && holder->job != NO && holds_gpu_itself(holder) &&
           !is_blamed(inquiry, holder->pid);
}

static void add_waker(struct inquiry *inquiry, const struct holder *holder, const char *deed)
{
    struct process process = holder_process(holder);
    reason_add(inquiry, REASON_PROCESS, &process, "%s %s and still holds it",
               process_words(inquiry->arena, process), deed);
    reason_doubt(inquiry);
    reason_say(inquiry, "It is the likely cause, though its load has not been measured.");
    advise_user(inquiry, holder, USE_WORK);
}

void find_wakers(struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    const struct holder *waker =
        period->woken_by ? holders_find(inquiry->holders, period->woken_by->pid) : NULL;
    if (waker && may_be_working(inquiry, waker))
        add_waker(inquiry, waker, "woke it");
    array_each (holder, inquiry->holders)
        if (period->since && holder->since >= period->since &&
            inquiry->result.reasons.count < SHARER_LIMIT && may_be_working(inquiry, holder))
            add_waker(inquiry, holder, "opened it while it was awake");
}

void find_settling(struct inquiry *inquiry)
{
    const struct process *last = inquiry->period->last_used_by;
    int64_t last_ms = last ? inquiry->period->last_used_at : 0;
    array_each (opener, inquiry->evidence->holders.openers) {
        if (text_equal(opener->gpu, inquiry->gpu->id) && opener->process.pid &&
            opener->last > last_ms && opener->last >= inquiry->period->since &&
            !holders_find(inquiry->holders, opener->process.pid)) {
            last = &opener->process;
            last_ms = opener->last;
        }
    }
    if (!is_recent(inquiry, last_ms) || !last || inquiry->gpu->may_sleep != YES)
        return;
    reason_add(inquiry, REASON_SETTLING, last, "%s used it a moment ago",
               process_words(inquiry->arena, *last));
    reason_doubt(inquiry);
    reason_say(inquiry, "It will likely sleep soon.");
    reason_advise(inquiry, "Wait half a minute.");
}

static void add_poller(struct inquiry *inquiry, const struct opener *opener)
{
    struct arena *arena = inquiry->arena;
    const char *name = opener->process.name  ? opener->process.name
                       : opener->process.pid ? "a process"
                                             : "a program";
    const char *deed = opener->file
                           ? arena_printf(arena, "reads its %s", sysfs_file_name(opener->file))
                       : opener->traced ? "wakes it"
                                        : "opens it";
    double period_ms = (double)(opener->last - opener->first) / (double)(opener->count - 1);
    reason_add(inquiry, REASON_POLLING, opener->process.pid ? &opener->process : NULL,
               "%s%s %s again and again", name,
               opener->started_by ? arena_printf(arena, ", started by %s,", opener->started_by)
                                  : "",
               deed);
    if (opener->count > 1)
        reason_say(inquiry, "It has done so %.0f times, about every %.*f s.", (double)opener->count,
                   period_ms < SECOND_MS, period_ms / SECOND_MS);
    if (opener->file && opener->process.pid) {
        reason_doubt(inquiry);
        reason_say(inquiry, "It is the likely reader, since most reads end too soon to be seen.");
    }
    if (!opener->process.pid)
        reason_advise(inquiry,
                      "Look for a status bar, a fan control or a monitor that reads %s, and stop "
                      "it from doing so.",
                      opener->file);
    else if (role_is_desktop(opener->role) || opener->role == ROLE_SERVICE)
        reason_advise(inquiry, "Leave it running, and look in its log for why it does that.");
    else
        reason_advise(inquiry,
                      "Stop %s from polling this GPU. For a status bar, 'whichgpu watch --waybar' "
                      "and 'whichgpu list --live' let the GPU sleep.",
                      opener->role == ROLE_MONITOR && opener->started_by ? opener->started_by
                                                                         : name);
}

void find_pollers(struct inquiry *inquiry)
{
    array_each (opener, inquiry->evidence->holders.openers)
        if (opener->polling && (opener->process.pid || opener->file) &&
            text_equal(opener->gpu, inquiry->gpu->id) && is_recent(inquiry, opener->last) &&
            !is_blamed(inquiry, opener->process.pid))
            add_poller(inquiry, opener);
}

/* The kernel cuts a process's name to 15 bytes. */
static void add_service(struct inquiry *inquiry, const struct holder *holder)
{
    struct process process = holder_process(holder);
    bool persists = text_starts_with(holder->name, "nvidia-persiste");
    struct process named = {process.pid, .name = persists ? "nvidia-persistenced" : process.name};
    reason_add(inquiry, REASON_SERVICE, &process, "%s, a service, holds it",
               process_words(inquiry->arena, named));
    if (!is_laptop_card(inquiry)) {
        reason_advise(inquiry, "Nothing needs to change: it keeps the driver ready for jobs.");
        return;
    }
    reason_advise(inquiry, "Stop the service if you do not need it.");
    if (persists)
        reason_set_command(inquiry, "sudo systemctl disable --now nvidia-persistenced");
}

/* Where NVIDIA's driver lets an idle GPU sleep, a service blocks that only through nvidia-uvm. */
static bool is_surely_blocking(const struct inquiry *inquiry, const struct holder *service)
{
    return inquiry->facts->held_awake_when_open || holder_has_compute_file(service) ||
           (inquiry->facts->nvidia_sleep != NVIDIA_SLEEP_WHEN_IDLE &&
            number_or(inquiry->facts->driver_setting, 0) < 2);
}

void find_services(struct inquiry *inquiry)
{
    array_each (holder, inquiry->holders)
        if (holder->role == ROLE_SERVICE && is_surely_blocking(inquiry, holder) &&
            !is_blamed(inquiry, holder->pid))
            add_service(inquiry, holder);
}

void find_likely_services(struct inquiry *inquiry)
{
    array_each (holder, inquiry->holders) {
        if (holder->role != ROLE_SERVICE)
            continue;
        add_service(inquiry, holder);
        reason_doubt(inquiry);
        reason_say(inquiry, "That does not always keep a GPU awake, but no other cause was found.");
    }
}

void find_hidden_jobs(struct inquiry *inquiry)
{
    double hidden = number_or(inquiry->gpu->jobs, 0);
    array_each (holder, inquiry->holders)
        hidden -= holder->job == YES;
    if (hidden < 1 || !inquiry->evidence->holders.hidden)
        return;
    reason_add(inquiry, REASON_UNKNOWN, NULL, "%s that cannot be seen from here %s using it",
               hidden == 1 ? "a job" : "jobs", hidden == 1 ? "is" : "are");
    reason_say(inquiry, "Other users' processes, and those outside a container, are hidden.");
    reason_advise(inquiry, "Ask as root, outside any container.");
    if (!inquiry->evidence->is_root)
        reason_set_command(inquiry, "sudo whichgpu why");
}
