/* NVIDIA's services, which hold a GPU for as long as they run. */
#include "reasons/cures.h"

/*
 * The kernel cuts a process's name to 15 bytes. A unit is masked, because udev or another unit
 * starts one that is only disabled, and Ubuntu's cannot even be.
 */
static const struct service {
    const char *short_name, *unit, *purpose;
} services[] = {
    {"nvidia-persiste", "nvidia-persistenced", "only makes CUDA programs start sooner"},
    {"nvidia-powerd", "nvidia-powerd", "gives games more power, with Dynamic Boost"},
};

static const struct service *find_known(const char *name)
{
    for (size_t i = 0; i < COUNT(services); i++)
        if (text_starts_with(name, services[i].short_name))
            return &services[i];
    return NULL;
}

static void add_service(struct inquiry *inquiry, const struct holder *holder)
{
    const struct service *known = find_known(holder->name);
    struct process process = holder_process(holder);
    struct process named = {process.pid, .name = known ? known->unit : process.name};
    reason_add(inquiry, REASON_SERVICE, &process, "%s, a service, holds it",
               process_words(inquiry->arena, named));
    if (!is_laptop_card(inquiry)) {
        reason_advise(inquiry, "Nothing needs to change: it keeps the driver ready for jobs.");
    } else if (known) {
        reason_advise(inquiry, "Stop it for good if you can do without it: it %s.", known->purpose);
        cure_add_step(inquiry, "%ssystemctl mask --now %s", cure_sudo(inquiry), known->unit);
    } else {
        reason_advise(inquiry, "Stop the service if you do not need it.");
    }
}

/* An open file keeps the GPU awake only in coarse-grained mode, unless it is nvidia-uvm. */
void find_services(struct inquiry *inquiry)
{
    array_each (holder, inquiry->holders)
        if (holder->role == ROLE_SERVICE &&
            (inquiry->facts->held_awake_when_open || holder_has_compute_file(holder)) &&
            !has_slept_under(inquiry, holder) && !is_blamed(inquiry, holder->pid))
            add_service(inquiry, holder);
}

void find_likely_services(struct inquiry *inquiry)
{
    bool mode_is_known = inquiry->facts->nvidia_sleep || inquiry->facts->driver_setting.known;
    array_each (holder, inquiry->holders) {
        if (holder->role != ROLE_SERVICE || mode_is_known || has_slept_under(inquiry, holder))
            continue;
        add_service(inquiry, holder);
        reason_doubt(inquiry);
        reason_say(inquiry, "It does not always keep a GPU awake, but no other cause was found.");
    }
}
