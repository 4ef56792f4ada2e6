#include "daemon/linux/holders/device_files.h"

#include "base/text.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"
#include "daemon/platform.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DRM_MAJOR 226
#define NVIDIA_MAJOR 195
#define NVIDIA_CONTROL_FILE "/dev/nvidiactl"
#define SYSFS_PREFIX "sysfs:" /* and a GPU's id: the path of its NODE_SYSFS */
#define READS_PER_TURN 64     /* as many as empty a full queue */

/* IN_ATTRIB, because logging in gives a user the access that watching a file needs. */
#define FOLDER_NOTICES (IN_CREATE | IN_MOVED_TO | IN_ATTRIB | IN_ONLYDIR)

static const char *const folders[] = {"/dev", "/dev/dri", "/dev/snd"};

void device_files_init(struct device_files *files)
{
    *files = (struct device_files){.epoll = epoll_create1(EPOLL_CLOEXEC), .inotify = -1};
}

void device_files_free(struct device_files *files)
{
    if (files->inotify >= 0)
        close(files->inotify);
    if (files->epoll >= 0)
        close(files->epoll);
    arena_free(&files->scan_arena);
    arena_free(&files->arena);
}

/* Sound devices are called controlC1, pcmC1D3p or hwC1D0, after their card's number. */
static const struct scanned_gpu *sound_owner(const struct device_files *files, const char *name)
{
    const char *letter = strchr(name, 'C');
    char digits[8] = "";
    if (letter)
        sscanf(letter, "C%7[0-9]", digits);
    array_each (card, files->sound_cards)
        if (card->number == parse_number(digits))
            return card->gpu;
    return NULL;
}

struct device_role device_files_role(const struct device_files *files, const char *path)
{
    const char *name = path_name(path);
    if (text_starts_with(path, SOUND_FILE_PREFIX)) {
        const struct scanned_gpu *gpu = sound_owner(files, name);
        return (struct device_role){gpu ? NODE_SOUND : NODE_NONE, gpu};
    }
    if (text_starts_with(path, SYSFS_PREFIX)) {
        const struct scanned_gpu *gpu = scan_gpu(files->scan, path + strlen(SYSFS_PREFIX));
        return (struct device_role){gpu ? NODE_SYSFS : NODE_NONE, gpu};
    }
    const struct scanned_gpu *gpu = node_owner(&files->owners, name);
    if (text_equal(path, NVIDIA_CONTROL_FILE))
        return (struct device_role){NODE_CONTROL, gpu};
    if (text_equal(path, NVIDIA_UVM_FILE) || text_equal(path, KFD_FILE))
        return (struct device_role){NODE_COMPUTE, gpu};
    bool is_gpu = gpu || node_is_nvidia_gpu(name) || text_equal(name, "dxg");
    return (struct device_role){is_gpu ? NODE_GPU : NODE_NONE, gpu};
}

struct device_file *device_files_find(const struct device_files *files, const char *path)
{
    array_each (file, files->list)
        if (text_equal(file->path.text, path))
            return file;
    return NULL;
}

static PRINTF(1, 2) struct device_path device_path_of(const char *format, ...)
{
    struct device_path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

/* A container may have a node under another name; its number stays. */
static struct device_path path_by_number(const char *path, dev_t number)
{
    if (major(number) == NVIDIA_MAJOR && node_is_nvidia_gpu(path_name(path)))
        return device_path_of("/dev/nvidia%u", minor(number));
    if (major(number) == DRM_MAJOR)
        return device_path_of("%.*s%u", (int)strcspn(path, "0123456789"), path, minor(number));
    return device_path_of("%s", path);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return file_status(path, &status) && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

static struct device_path identify_in_sysfs(const struct device_files *files, const char *link)
{
    array_each (file, files->list)
        if (file->role.kind == NODE_SYSFS && sysfs_files_include(file->role.gpu, link))
            return file->path;
    return (struct device_path){""};
}

struct device_path device_files_identify(const struct device_files *files, const char *fd_folder,
                                         const char *fd, const char *link)
{
    const struct device_file *alias = *link == '/' ? array_find(files->list, target, link) : NULL;
    const char *path = alias ? alias->path.text : parse_device_link(link);
    if (!path)
        return identify_in_sysfs(files, link);
    struct stat status;
    bool exists = file_status(path_of("%s/%s", fd_folder, fd).text, &status);
    if (exists && S_ISCHR(status.st_mode))
        return path_by_number(path, status.st_rdev);
    /* A longer path may be a chroot's view of the file, or an ordinary file with a similar name. */
    bool is_it = alias || path == link || (exists && is_same_file(path, &status));
    return device_path_of("%s", is_it ? path : "");
}

/* A card's HDMI audio is function 1 at its address. */
static void find_sound_cards(struct device_files *files, const struct scanned_gpu *gpu)
{
    size_t length = gpu->syspath ? strlen(gpu->syspath) : 0;
    if (length < 2 || !text_equal(gpu->syspath + length - 2, ".0"))
        return;
    struct texts names =
        folder_list(&files->arena, path_of("%.*s1/sound", (int)length - 1, gpu->syspath).text);
    array_each (name, names)
        if (text_starts_with(*name, "card"))
            *array_add(&files->arena, &files->sound_cards) =
                (struct sound_card){parse_number(*name + strlen("card")), gpu};
}

/* The first failure stands, since it may be the cause of the rest. */
static PRINTF(2, 3) void note_failure(struct device_files *files, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*files->error.text)
        vsnprintf(files->error.text, sizeof files->error.text, format, arguments);
    va_end(arguments);
}

static void start_inotify(struct device_files *files)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct epoll_event readable = {.events = EPOLLIN};
    if (fd >= 0 && epoll_ctl(files->epoll, EPOLL_CTL_ADD, fd, &readable) == 0) {
        files->inotify = fd;
        return;
    }
    note_failure(files, "cannot start inotify: %s",
                 errno == EMFILE
                     ? "fs.inotify.max_user_instances or the limit on open files is reached"
                     : strerror(errno));
    if (fd >= 0)
        close(fd);
}

/* A file that this user may not read is one that its processes cannot open either. */
static int watch(struct device_files *files, const char *path, uint32_t notices)
{
    int id = inotify_add_watch(files->inotify, path, notices);
    int error = id < 0 ? errno : 0;
    if (error && !error_is_absence(error) && !error_is_refusal(error))
        note_failure(files, "inotify cannot watch %s: %s", path,
                     error == ENOSPC ? "fs.inotify.max_user_watches is reached" : strerror(error));
    return id;
}

static void add_file(struct device_files *files, const struct device_files *old, const char *folder,
                     const char *name)
{
    struct device_path path = device_path_of("%s/%s", folder, name);
    if (!parse_device_link(path.text) || !device_files_role(files, path.text).kind)
        return;
    const struct device_file *known = device_files_find(old, path.text);
    struct device_file *file = array_add(&files->arena, &files->list);
    *file = known ? *known : (struct device_file){path, .watch = -1};
    file->role = device_files_role(files, path.text);
    struct path target = file_link_target(folder, name);
    file->target = *target.text ? arena_text(&files->arena, target.text) : NULL;
    int id = watch(files, path.text, IN_OPEN | IN_CLOSE);
    files->grown |= id != file->watch;
    file->watch = id;
}

static bool has_sysfs_watch(const struct device_files *files, int id)
{
    array_each (each, files->sysfs_watches)
        if (each->id == id)
            return true;
    return false;
}

/* Each has a watch of its own, because a watch of the folder would announce every scan. */
static void add_sysfs_files(struct device_files *files, const struct device_files *old,
                            const struct scanned_gpu *gpu)
{
    struct device_path path = device_path_of(SYSFS_PREFIX "%s", gpu->id);
    struct texts names = sysfs_files_list(&files->arena, gpu);
    if (!names.count || !*path.text)
        return;
    array_each (name, names) {
        int id = watch(files, path_of("%s/%s", gpu->syspath, *name).text,
                       IN_OPEN | IN_ACCESS | IN_CLOSE);
        *array_add(&files->arena, &files->sysfs_watches) =
            (struct sysfs_watch){id, *name, files->list.count};
    }
    const struct device_file *known = device_files_find(old, path.text);
    struct device_file *file = array_add(&files->arena, &files->list);
    *file = known ? *known : (struct device_file){path, .watch = -1};
    file->role = (struct device_role){NODE_SYSFS, gpu};
    files->grown |= !known;
}

static void watch_files(struct device_files *files)
{
    struct device_files old = *files;
    files->arena = (struct arena){0};
    files->sound_cards = (struct sound_cards){0};
    files->list = (struct device_file_list){0};
    files->sysfs_watches = (struct sysfs_watches){0};
    *files->error.text = '\0';
    if (files->inotify < 0)
        start_inotify(files);

    struct failure_log log = {0};
    files_log_to(&log);
    array_each (gpu, files->scan->gpus) {
        find_sound_cards(files, gpu);
        add_sysfs_files(files, &old, gpu);
    }
    array_each (each, old.sysfs_watches)
        if (!has_sysfs_watch(files, each->id))
            inotify_rm_watch(files->inotify, each->id);
    for (size_t i = 0; i < COUNT(folders); i++) {
        watch(files, folders[i], FOLDER_NOTICES);
        struct texts names = folder_list(&old.arena, folders[i]);
        array_each (name, names)
            add_file(files, &old, folders[i], *name);
    }
    files_log_to(NULL);
    int shortage = files->owners_error ? files->owners_error : failure_log_shortage(&log);
    if (shortage)
        note_failure(files, "cannot list the device files: %s", strerror(shortage));
    arena_free(&log.arena);
    arena_free(&old.arena);
}

void device_files_follow(struct device_files *files, const struct scan *scan)
{
    struct arena old = files->scan_arena;
    files->scan_arena = (struct arena){0};
    files->scan = COPY(&files->scan_arena, scan, scan);
    arena_free(&old);

    struct failure_log log = {0};
    files_log_to(&log);
    files->owners = node_owners_read(&files->scan_arena, files->scan);
    files_log_to(NULL);
    files->owners_error = failure_log_shortage(&log);
    arena_free(&log.arena);
    watch_files(files);
}

/* Reading the owners again and again could keep an NVIDIA card from its first sleep. */
void device_files_retry(struct device_files *files)
{
    if (files->owners_error)
        device_files_follow(files, files->scan);
    else if (*files->error.text)
        watch_files(files);
}

/* Whether a new or changed entry of one of the folders may be a GPU's. */
static bool may_concern_a_gpu(const char *name)
{
    static const char *const prefixes[] = {"dri",  "snd",     "nvidia", "kfd", "dxg",
                                           "card", "renderD", "pcmC",   "hwC", "controlC"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static void count_in_file(struct device_file *file, uint32_t mask, int64_t now_ms)
{
    if (mask & IN_OPEN) {
        file->notices |= NOTICE_OPEN;
        file->opened_ms = file->opened_ms ? file->opened_ms : now_ms;
        file->last_opened_ms = now_ms;
        file->unexplained++;
    }
    if (mask & IN_CLOSE) {
        file->notices |= NOTICE_CLOSE;
        file->unexplained -= file->unexplained > 0;
    }
}

static void count_notice(struct device_files *files, const struct inotify_event *notice,
                         int64_t now_ms)
{
    array_each (file, files->list) {
        if (file->watch == notice->wd) {
            count_in_file(file, notice->mask, now_ms);
            return;
        }
    }
    array_each (each, files->sysfs_watches) {
        struct device_file *file = &files->list.items[each->file];
        if (each->id == notice->wd)
            count_in_file(file, sysfs_round_follow(&file->round, each->name, notice->mask, now_ms),
                          now_ms);
    }
}

bool device_files_take_notices(struct device_files *files, int64_t now_ms)
{
    _Alignas(struct inotify_event) char bytes[4096];
    bool outdated = false;
    int reads = 0;
    for (ssize_t length;
         reads < READS_PER_TURN && (length = read(files->inotify, bytes, sizeof bytes)) > 0;
         reads++) {
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *notice = (const void *)at;
            count_notice(files, notice, now_ms);
            files->overflowed |= (notice->mask & IN_Q_OVERFLOW) != 0;
            outdated |= files->overflowed || (notice->len && may_concern_a_gpu(notice->name));
            at += sizeof *notice + notice->len;
        }
    }
    if (outdated)
        device_files_follow(files, files->scan);
    return reads > 0;
}

/* Every open file holds a reference to the module, whichever copy of the node it came through. */
double platform_nvidia_open_files(void)
{
    return file_number("/sys/module/nvidia", "refcnt");
}
