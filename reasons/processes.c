/* Programs that keep a GPU awake: by using it, or by how they hold it. */
#include "reasons/inquiry.h"

#include "protocol/times.h"

#include <string.h>

#define SOUND_STREAM_PREFIX SOUND_FILE_PREFIX "pcm"

#define DRM_FILE_PREFIX "/dev/dri/"
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-"

/* The strongest evidence is last. */
enum deed {
    DEED_NONE,
    DEED_NVML,
    DEED_MEMORY,
    DEED_OPEN_FILE,
    DEED_MONITORING,
    DEED_SOUND,
    DEED_COMPUTE_FILE,
    DEED_RECENT_WORK,
    DEED_WORK,
};

static const struct opener *find_poller(const struct inquiry *inquiry, const char *name)
{
    array_each (opener, inquiry->evidence->holders.openers)
        if (opener->polling && text_equal(opener->gpu, inquiry->gpu->id) &&
            text_equal(opener->process.name, name))
            return opener;
    return NULL;
}

/* The card's sound device is another PCI function, which the GPU's driver does not count. */
bool holds_gpu_itself(const struct holder *holder)
{
    array_each (file, holder->files)
        if (!text_starts_with(*file, SOUND_FILE_PREFIX))
            return true;
    return !holder->files.count;
}

/* A card can sleep with a job's memory on it. */
static enum deed deed_of_job(const struct inquiry *inquiry, const struct holder *holder)
{
    if (inquiry->gpu->may_sleep != YES || holder_works(holder))
        return DEED_WORK;
    return number_or(holder->recent_percent, 0) > 0 ? DEED_RECENT_WORK : DEED_MEMORY;
}

/* A ROCm process holds its GPUs awake until it exits. CUDA's needs a context, which NVML lists. */
static bool may_compute(const struct inquiry *inquiry, const struct holder *holder)
{
    const struct use *use = period_use(inquiry, holder->pid);
    return holder_has_file(holder, KFD_FILE) ||
           (holder_has_compute_file(holder) && holder->job != NO && !(use && use->idle));
}

/* A program that draws has a DRM node open too, and one that computes has nvidia-uvm. */
static bool may_keep_nvml_open(const struct holder *holder)
{
    return !holder->role && !holder->draws && holder_has_file(holder, NVIDIA_FILE_PREFIX) &&
           !holder_has_file(holder, DRM_FILE_PREFIX) && !holder_has_compute_file(holder);
}

static enum deed deed_of(const struct inquiry *inquiry, const struct holder *holder)
{
    /* The GPU that draws the desktop always does a little work for many programs. */
    bool shows_desktop = inquiry->facts->lit_displays.count > 0;
    if (holds_only_copies(holder) || holder->role == ROLE_SERVICE)
        return DEED_NONE;
    if (holder->job == YES)
        return deed_of_job(inquiry, holder);
    if (needs_no_cure(inquiry))
        return DEED_NONE;
    if (!shows_desktop && number_or(holder->utilization_percent, 0) > 0)
        return DEED_WORK;
    if (holder->role == ROLE_MONITOR)
        return shows_desktop || find_poller(inquiry, holder->name) ? DEED_NONE : DEED_MONITORING;
    if (may_compute(inquiry, holder))
        return DEED_COMPUTE_FILE;
    if (holder_has_file(holder, SOUND_STREAM_PREFIX))
        return DEED_SOUND;
    if (inquiry->facts->held_awake_when_open && holds_gpu_itself(holder))
        return DEED_OPEN_FILE;
    return may_keep_nvml_open(holder) ? DEED_NVML : DEED_NONE;
}

/* Such a deed is a reason only if there is no other. */
static bool is_weak(const struct inquiry *inquiry, const struct holder *holder, enum deed deed)
{
    if (deed == DEED_MONITORING || deed == DEED_COMPUTE_FILE)
        return has_slept_under(inquiry, holder);
    return deed == DEED_NVML || deed == DEED_MEMORY;
}

static void advise_display_server(struct inquiry *inquiry, const struct holder *holder)
{
    reason_say(inquiry, "It is the display server, which opens every GPU to find its displays.");
    reason_advise(inquiry, "Leave %s running, and set it to use only the integrated GPU.",
                  holder->name ? holder->name : "it");
}

void advise_program(struct inquiry *inquiry, const struct process *process)
{
    const char *name = process->name;
    if (!is_laptop_card(inquiry)) {
        reason_advise(inquiry, "Let it finish, or quit it.");
        return;
    }
    reason_advise(inquiry, "Quit it, and start it with 'whichgpu run --gpu igpu --only'.");
    if (is_on_mac(inquiry) || !name || !*name || *name == '-' || name[strspn(name, PLAIN_LETTERS)])
        return;
    reason_advise(inquiry, "If it has a launcher, this keeps it off the card for good:");
    reason_set_command(inquiry, arena_printf(inquiry->arena, "whichgpu pin %s igpu", name));
}

static void advise_user(struct inquiry *inquiry, const struct holder *holder, enum deed deed)
{
    struct process process = holder_process(holder);
    if (needs_no_cure(inquiry))
        reason_advise(inquiry, NO_CURE_NEEDED);
    else if (deed == DEED_SOUND)
        reason_advise(inquiry, "Stop the sound, or choose another sound output.");
    else if (role_is_desktop(holder->role) && is_on_mac(inquiry))
        reason_advise(inquiry, "Leave it running: it draws the screen for other programs.");
    else if (holder->role == ROLE_SOUND_SERVER)
        reason_advise(inquiry, "Leave it running, and end any screen sharing or recording.");
    else if (role_is_desktop(holder->role))
        advise_display_server(inquiry, holder);
    else if (deed == DEED_NVML)
        reason_advise(inquiry, "Quit it, or stop it from monitoring this GPU.");
    else if (deed == DEED_MONITORING)
        reason_advise(inquiry, "Quit it. 'whichgpu top' is a monitor that lets the GPU sleep.");
    else if (deed == DEED_WORK && holder_only_computes(holder))
        reason_advise(inquiry, "Let it finish, or quit it.");
    else if (deed == DEED_OPEN_FILE && is_on_mac(inquiry))
        reason_advise(inquiry, "Quit it if it does not need this GPU.");
    else
        advise_program(inquiry, &process);
}

static void add_user(struct inquiry *inquiry, const struct holder *holder, enum deed deed)
{
    static const struct {
        const char *words;
        bool certain;
    } deeds[] = {
        [DEED_NVML] = {"keeps NVIDIA's driver open", false},
        [DEED_MEMORY] = {"has much of its memory", false},
        [DEED_OPEN_FILE] = {"holds it", true},
        [DEED_MONITORING] = {"is reading its load and sensors", false},
        [DEED_SOUND] = {"has a stream open on its HDMI audio", true},
        [DEED_COMPUTE_FILE] = {"has it open for computing", false},
        [DEED_RECENT_WORK] = {"used it in the last few seconds", false},
        [DEED_WORK] = {"is using it", true},
    };
    struct process process = holder_process(holder);
    reason_add(inquiry, REASON_PROCESS, &process, "%s %s", process_words(inquiry->arena, process),
               deeds[deed].words);
    if (!deeds[deed].certain)
        reason_doubt(inquiry);
    if (deed == DEED_WORK && number_or(holder->utilization_percent, 0) >= 1)
        reason_say(inquiry, "Its load is %.0f%%.", holder->utilization_percent.value);
    if (deed == DEED_WORK && holder->gpu_time_ms.known)
        reason_say(inquiry, "It has had %.1f s of GPU time.",
                   holder->gpu_time_ms.value / SECOND_MS);
    if (deed == DEED_NVML)
        reason_say(inquiry, "It is not seen to draw, so it may be reading the GPU through NVML.");
    if (deed == DEED_COMPUTE_FILE)
        reason_say(inquiry, "A CUDA or ROCm program keeps a GPU awake even while it is idle.");
    if (deed == DEED_OPEN_FILE && is_on_mac(inquiry))
        reason_say(inquiry, "It is on the mux's list of the tasks that force this GPU on.");
    else if (deed == DEED_OPEN_FILE)
        reason_say(inquiry, "This GPU sleeps only while no program holds it.");
    if (deed == DEED_OPEN_FILE && driver_is(inquiry->gpu->driver, "nvidia"))
        reason_say(inquiry, "That is because NVreg_DynamicPowerManagement is 1: in its other "
                            "modes NVIDIA's driver lets an idle GPU sleep while it is held.");
    advise_user(inquiry, holder, deed);
}

void find_users(struct inquiry *inquiry)
{
    const struct reasons *found = &inquiry->result.reasons;
    holders_sort_busiest_first(inquiry->holders);
    for (enum deed deed = DEED_WORK; deed > DEED_MEMORY && !(inquiry->only_first && found->count);
         deed--)
        array_each (holder, inquiry->holders)
            if (deed_of(inquiry, holder) == deed && !is_weak(inquiry, holder, deed) &&
                !(inquiry->only_first && found->count == SHARER_LIMIT))
                add_user(inquiry, holder, deed);
}

bool is_suspect(const struct inquiry *inquiry, const struct holder *holder)
{
    return is_weak(inquiry, holder, deed_of(inquiry, holder));
}

void add_suspect(struct inquiry *inquiry, const struct holder *holder)
{
    add_user(inquiry, holder, deed_of(inquiry, holder));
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
    reason_advise(inquiry, inquiry->evidence->holders.in_container
                               ? "Root sees every process, outside this container."
                               : "Root sees every process.");
    if (!inquiry->evidence->is_root)
        reason_set_command(inquiry, "sudo whichgpu why");
}
