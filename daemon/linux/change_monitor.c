/*
 * The sources share an epoll set of our own, because libuv treats a socket's overflow as its end
 * and has no edge triggering. Without that, the loop would have to read each firmware setting.
 */
#include "daemon/linux/change_monitor.h"

#include "base/memory.h"
#include "base/text.h"
#include "daemon/linux/kernel_log.h"
#include "daemon/linux/power/mux.h"
#include "daemon/linux/power/power.h"

#include <errno.h>
#include <fcntl.h>
#include <libudev.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define UEVENTS_PER_TURN 64 /* so that clients are served during a storm */

static const char *const subsystems[] = {"pci", "drm", "power_supply"};

/* The kernel announces a change in these with POLLPRI. An open one does not pin its module. */
static const char *const settings[] = {
    ACPI_FOLDER "/platform_profile",
    ASUS_WMI "/gpu_mux_mode",
    ASUS_WMI "/dgpu_disable",
    ASUS_ARMOURY "/gpu_mux_mode/current_value",
    ASUS_ARMOURY "/dgpu_disable/current_value",
};

struct change_monitor {
    uv_poll_t poll;
    int epoll_fd;
    struct udev *udev;
    struct udev_monitor *uevents;
    FILE *log;
    int clock_fd;
    int setting_fds[COUNT(settings)];
    atomic_bool firmware_changed;
    void (*on_change)(void *);
    void *context;
    struct fault_listener fault_listener;
};

static void listen_to(const struct change_monitor *monitor, int fd, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.fd = fd};
    epoll_ctl(monitor->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

/* The kernel's own events need no udevd, and do not wait for its rules. */
static void listen_to_uevents(struct change_monitor *monitor)
{
    monitor->udev = udev_new();
    monitor->uevents =
        monitor->udev ? udev_monitor_new_from_netlink(monitor->udev, "kernel") : NULL;
    if (!monitor->uevents)
        return;
    for (size_t i = 0; i < COUNT(subsystems); i++)
        udev_monitor_filter_add_match_subsystem_devtype(monitor->uevents, subsystems[i], NULL);
    if (udev_monitor_enable_receiving(monitor->uevents) >= 0)
        listen_to(monitor, udev_monitor_get_fd(monitor->uevents), EPOLLIN);
}

/* Binding the driver again clears the fault. WEDGED=none follows a reset that worked. */
static bool announces_recovery(struct udev_device *device)
{
    const char *action = udev_device_get_action(device);
    return text_equal(action, "bind") || text_equal(action, "unbind") ||
           text_equal(udev_device_get_property_value(device, "WEDGED"), "none") ||
           text_equal(udev_device_get_property_value(device, "ERROR_EVENT"), "SUCCESSFUL_RECOVERY");
}

/* NULL unless it announces a fault. The caller frees it. */
static char *describe_fault(struct udev_device *device)
{
    const char *recovery = udev_device_get_property_value(device, "WEDGED");
    if (recovery)
        return xasprintf("its driver says that it is wedged (ways to recover: %.64s)", recovery);
    if (text_equal(udev_device_get_property_value(device, "ERROR_EVENT"), "FAILED_RECOVERY"))
        return xstrdup("it did not recover from an error on the PCI bus");
    return NULL;
}

/* The kernel announces these faults once, and shows them nowhere afterwards. */
static void pass_on_fault(struct udev_device *device, struct fault_listener listener)
{
    const char *path = udev_device_get_syspath(device);
    if (!listener.heard || !path)
        return;
    char *message = describe_fault(device);
    if (announces_recovery(device))
        listener.heard(listener.context, path, NULL);
    else if (message)
        listener.heard(listener.context, path,
                       &(struct fault){FAULT_WEDGED, HEALTH_FAILED, message});
    free(message);
}

/* Whether an event arrived, or may have been lost to an overflow. */
static bool take_uevents(struct change_monitor *monitor)
{
    for (int taken = 0; taken < UEVENTS_PER_TURN; taken++) {
        struct udev_device *device = udev_monitor_receive_device(monitor->uevents);
        bool lost = !device && errno == ENOBUFS;
        if (lost || (device && text_equal(udev_device_get_subsystem(device), "power_supply")))
            monitor->firmware_changed = true;
        if (!device)
            return taken > 0 || lost;
        pass_on_fault(device, monitor->fault_listener);
        udev_device_unref(device);
    }
    return true;
}

/* A timer that never expires, but that the kernel cancels when the clock jumps, as at a resume. */
static void arm_clock(int clock_fd)
{
    const struct itimerspec never = {0};
    timerfd_settime(clock_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

static bool take_notification(struct change_monitor *monitor, int fd)
{
    if (monitor->uevents && fd == udev_monitor_get_fd(monitor->uevents))
        return take_uevents(monitor);
    if (monitor->log && fd == fileno(monitor->log)) {
        monitor->fault_listener.logged(monitor->fault_listener.context);
        return false;
    }
    if (fd == monitor->clock_fd)
        arm_clock(fd);
    else
        monitor->firmware_changed = true;
    return true;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct change_monitor *monitor = poll->data;
    struct epoll_event ready[COUNT(settings) + 3];
    bool changed = false;
    for (int i = epoll_wait(monitor->epoll_fd, ready, COUNT(ready), 0); i > 0; i--)
        changed = take_notification(monitor, ready[i - 1].data.fd) || changed;
    if (changed)
        monitor->on_change(monitor->context);
}

struct change_monitor *change_monitor_create(uv_loop_t *loop, void (*on_change)(void *),
                                             void *context)
{
    struct change_monitor *monitor = xcalloc(1, sizeof *monitor);
    monitor->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (uv_poll_init(loop, &monitor->poll, monitor->epoll_fd) < 0) {
        close(monitor->epoll_fd);
        free(monitor);
        return NULL;
    }
    monitor->poll.data = monitor;
    monitor->on_change = on_change;
    monitor->context = context;

    listen_to_uevents(monitor);
    monitor->clock_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    arm_clock(monitor->clock_fd);
    listen_to(monitor, monitor->clock_fd, EPOLLIN);
    for (size_t i = 0; i < COUNT(settings); i++)
        monitor->setting_fds[i] = -1;
    uv_poll_start(&monitor->poll, UV_READABLE, on_readable);
    return monitor;
}

void change_monitor_listen_for_faults(struct change_monitor *monitor,
                                      struct fault_listener listener)
{
    if (monitor)
        monitor->fault_listener = listener;
}

static void close_log(struct change_monitor *monitor)
{
    if (!monitor->log)
        return;
    epoll_ctl(monitor->epoll_fd, EPOLL_CTL_DEL, fileno(monitor->log), NULL);
    fclose(monitor->log);
    monitor->log = NULL;
}

struct gpu_samples change_monitor_read_log(struct change_monitor *monitor, struct arena *arena)
{
    struct gpu_samples alarms = {0};
    if (monitor && !monitor->log && (monitor->log = kernel_log_open()))
        listen_to(monitor, fileno(monitor->log), EPOLLIN);
    if (monitor && monitor->log && !kernel_log_read(monitor->log, arena, &alarms))
        close_log(monitor);
    return alarms;
}

void change_monitor_find_settings(struct change_monitor *monitor)
{
    for (size_t i = 0; monitor && i < COUNT(settings); i++) {
        if (monitor->setting_fds[i] >= 0)
            continue;
        monitor->setting_fds[i] = open(settings[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (monitor->setting_fds[i] >= 0)
            listen_to(monitor, monitor->setting_fds[i], EPOLLPRI | EPOLLET);
    }
}

bool change_monitor_take_firmware_event(struct change_monitor *monitor)
{
    return monitor && atomic_exchange(&monitor->firmware_changed, false);
}

static void on_closed(uv_handle_t *handle)
{
    struct change_monitor *monitor = handle->data;
    for (size_t i = 0; i < COUNT(settings); i++)
        close(monitor->setting_fds[i]);
    close_log(monitor);
    close(monitor->clock_fd);
    close(monitor->epoll_fd);
    udev_monitor_unref(monitor->uevents);
    udev_unref(monitor->udev);
    free(monitor);
}

void change_monitor_destroy(struct change_monitor *monitor)
{
    if (monitor)
        uv_close((uv_handle_t *)&monitor->poll, on_closed);
}
