#include "client/platform/claims.h"

#include "base/files.h"
#include "client/platform/lineage.h"
#include "client/platform/process.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/os.h"
#include "protocol/times.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define FORMAT_VERSION 1
#define HELD_PREFIX ".whichgpu-claim-"
#define WAITING_PREFIX ".whichgpu-wait-"
#define PIPE_SUFFIX ".pipe"

#define FILE_LIMIT (64 * KIB)
#define TURN_PATIENCE_MS (2 * SECOND_MS)
#define KEEPER_PATIENCE_MS 1000
#define LONGEST_RENEWAL_MS MINUTE_MS

static const struct field device_fields[] = {
    {FIELD(claimed_device, gpu), .presence = REQUIRED},
    {FIELD(claimed_device, partition), .presence = OPTIONAL},
    {COUNT_FIELD(claimed_device, memory_bytes), .presence = OPTIONAL},
    {COUNT_FIELD(claimed_device, others_bytes), .presence = OPTIONAL},
};
static const struct schema claimed_device_schema = {STRUCT_SCHEMA(claimed_device, device_fields)};

static const struct field claim_fields[] = {
    {FIELD(claim, version)},
    {FIELD(claim, id)},
    {FIELD(claim, name)},
    {FIELD(claim, pid)},
    {FIELD(claim, pid_namespace)},
    {TIME_FIELD(claim, since)},
    {FIELD(claim, waiting)},
    {FIELD(claim, idle)},
    {COUNT_FIELD(claim, memory_bytes)},
    {ARRAY_FIELD(claim, devices, claimed_device)},
    {FIELD(claim, ancestors)},
    {FIELD(claim, count)},
    {FIELD(claim, stream)},
    {FIELD(claim, cards)},
};
static const struct schema claim_schema = {STRUCT_SCHEMA(claim, claim_fields)};

/* Closing any descriptor of a file drops this process's locks on it, so its own are not opened. */
static const struct claim_file *own_files[2]; /* by `waiting` */

static const char *named_folder(void)
{
    return text_from_environment("WHICHGPU_CLAIM_DIR", NULL);
}

/* Whoever owns the folder can remove its files, so no user's is ever a default. */
static const char *find_folder(void)
{
    const char *const *folder = os_claim_folders;
    struct stat status;
    if (named_folder())
        return named_folder();
    while (folder[1] && !(stat(*folder, &status) == 0 && status.st_mode & S_IWOTH))
        folder++;
    return *folder;
}

static char *path_of(const char *id, bool waiting, const char *suffix)
{
    return xasprintf("%s/%s%s%s", find_folder(), waiting ? WAITING_PREFIX : HELD_PREFIX, id,
                     suffix);
}

/* Another user may have left anything under the name, so it neither follows links nor blocks. */
static int open_shared(const char *path, int access, struct stat *status)
{
    int fd = open(path, access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    *status = (struct stat){0};
    if (fd >= 0)
        fstat(fd, status);
    return fd;
}

static void remove_files(const char *path)
{
    char *pipe_path = xasprintf("%s" PIPE_SUFFIX, path);
    unlink(pipe_path);
    unlink(path);
    free(pipe_path);
}

/* Locks */

bool claim_lock(int fd, enum claim_lock which)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = which, .l_len = 1};
    return fcntl(fd, F_SETLK, &lock) == 0;
}

/* The pid that has the write lock; 0 if that is outside our namespace, and -1 if there is none. */
static pid_t find_locker(int fd, enum claim_lock which)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = which, .l_len = 1};
    if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return -1;
    return lock.l_pid > 0 ? lock.l_pid : 0;
}

/* A script may launch again as soon as its command has ended, before the keeper has noticed. */
static bool is_still_kept(int fd, const struct claim *claim, int *patience_ms)
{
    bool has_ended = claim->is_visible && kill((pid_t)claim->pid, 0) < 0 && errno == ESRCH;
    while (find_locker(fd, LOCK_OF_KEEPER) >= 0) {
        if (!has_ended || find_locker(fd, LOCK_OF_LEFT_BEHIND) >= 0 || (*patience_ms)-- <= 0)
            return true;
        poll(NULL, 0, 1);
    }
    return false;
}

int claims_take_turn(void)
{
    int fd = open(find_folder(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int64_t deadline_ms = steady_clock_ms() + TURN_PATIENCE_MS;
    for (int pause_ms = 1; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0; pause_ms++) {
        if (errno != EWOULDBLOCK || steady_clock_ms() > deadline_ms)
            break;
        poll(NULL, 0, pause_ms);
    }
    return fd;
}

/* Reading */

/* NULL if it is half written, or is no claim. A later format keeps the members of this one. */
static struct claim *decode_file(struct arena *arena, int fd)
{
    struct buffer text = {0};
    bool is_read = lseek(fd, 0, SEEK_SET) == 0 && file_read_rest(fd, FILE_LIMIT, &text);
    cJSON *json = is_read && text.length ? json_parse(text.data, text.length, NULL) : NULL;
    struct claim *claim = DECODE(arena, claim, json);
    cJSON_Delete(json);
    buffer_free(&text);
    return claim->version >= 1 && claim->pid > 0 && claim->pid <= INT32_MAX ? claim : NULL;
}

struct reading {
    int64_t pid_namespace; /* ours; 0 until it is needed */
    int patience_ms;       /* with all keepers together */
};

static const struct claim *read_open_file(struct arena *arena, int fd, const char *path,
                                          const struct stat *status, struct reading *reading)
{
    pid_t command = find_locker(fd, LOCK_OF_COMMAND);
    if (command < 0 && find_locker(fd, LOCK_OF_KEEPER) < 0) {
        /* A new file is empty until it is locked. Only its owner and root can remove it. */
        if (status->st_size || status->st_mtime < (wall_clock_ms() - MINUTE_MS) / SECOND_MS)
            remove_files(path);
        return NULL;
    }
    struct claim *claim = decode_file(arena, fd);
    if (!claim)
        return NULL;
    claim->uid = status->st_uid;
    if (!reading->pid_namespace)
        reading->pid_namespace = lineage_pid_namespace();
    claim->is_visible = command > 0 || claim->pid_namespace == reading->pid_namespace;
    claim->pid = command > 0 ? command : claim->pid;
    return command >= 0 || is_still_kept(fd, claim, &reading->patience_ms) ? claim : NULL;
}

static const struct claim *read_own_file(struct arena *arena, const struct claim_file *file)
{
    struct claim *claim = decode_file(arena, file->fd);
    if (claim) {
        claim->uid = geteuid();
        claim->is_visible = true;
        claim->responsive = YES;
    }
    return claim;
}

static struct claim_list read_list(struct arena *arena, bool waiting, const char **error)
{
    const char *prefix = waiting ? WAITING_PREFIX : HELD_PREFIX;
    const char *folder_path = find_folder();
    const struct claim_file *own = own_files[waiting];
    struct reading reading = {.patience_ms = KEEPER_PATIENCE_MS};
    struct claim_list list = {0};
    DIR *folder = opendir(folder_path);
    if (!folder && errno != ENOENT)
        *error = arena_printf(arena, "%s: %s", folder_path, strerror(errno));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, prefix) || strchr(entry->d_name + 1, '.'))
            continue;
        const char *id = entry->d_name + strlen(prefix);
        const char *path = arena_printf(arena, "%s/%s", folder_path, entry->d_name);
        bool is_own = own && text_equal(id, own->id);
        const struct claim *claim = is_own ? read_own_file(arena, own) : NULL;
        struct stat status;
        int fd = is_own ? -1 : open_shared(path, O_RDONLY, &status);
        if (!is_own && fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
            *error = arena_printf(arena, "%s: %s", path, strerror(errno));
        if (fd >= 0 && S_ISREG(status.st_mode))
            claim = read_open_file(arena, fd, path, &status, &reading);
        if (fd >= 0)
            close(fd);
        /* By its id, a link to somebody's claim is not taken for a second one. */
        if (claim && text_equal(claim->id, id) && claim->waiting == waiting)
            *array_add(arena, &list) = *claim;
    }
    if (folder)
        closedir(folder);
    return list;
}

void claims_read_held(struct arena *arena, struct claims *claims)
{
    claims->held = read_list(arena, false, &claims->error);
}

void claims_read_waiting(struct arena *arena, struct claims *claims)
{
    claims->waiting = read_list(arena, true, &claims->error);
}

void claims_look_at(struct arena *arena, struct claims *claims, struct holder_list holders)
{
    claims->seen.count = 0;
    array_each (holder, holders) {
        const char *id;
        /* One without a name has the pid of another namespace. */
        if (!holder->name || (holder != holders.items && holder[-1].pid == holder->pid) ||
            !lineage_read_mark(arena, (pid_t)holder->pid, &id))
            continue;
        array_each (claim, claims->held)
            id = !id && claim->is_visible && claim->pid == holder->pid ? claim->id : id;
        *array_add(arena, &claims->seen) = (struct seen_process){holder->pid, id};
    }
}

struct texts claims_of_ancestors(struct arena *arena, const struct claims *claims)
{
    struct texts ids = {0};
    const char *id = getenv(CLAIM_VARIABLE);
    if (!id && claims->held.count)
        lineage_read_mark(arena, getpid(), &id);
    const struct claim *parent = array_find(claims->held, id, id);
    if (parent) {
        array_extend(arena, &ids, parent->ancestors);
        *array_add(arena, &ids) = parent->id;
    }
    return ids;
}

const struct claimed_device *claim_find(const struct claim *claim, const char *gpu_id,
                                        const char *partition)
{
    array_each (device, claim->devices)
        if (text_equal(device->gpu, gpu_id) &&
            (!partition || !device->partition || text_equal(device->partition, partition)))
            return device;
    return NULL;
}

struct number claims_count(const struct claims *claims, const char *gpu_id, const char *partition)
{
    double count = claims->error ? NAN : 0;
    array_each (claim, claims->held)
        count += claim_find(claim, gpu_id, partition) != NULL;
    return number_of(count);
}

/* Waking */

/* The renewals tell where the process cannot be seen, and when it is frozen or stuck. */
bool claims_is_responsive(struct claim *waiter)
{
    if (waiter->responsive)
        return waiter->responsive == YES;
    char *path = path_of(waiter->id, true, "");
    struct stat status;
    int fd = open_shared(path, O_RDONLY, &status);
    pid_t pid = fd < 0 ? -1 : find_locker(fd, LOCK_OF_COMMAND);
    int64_t left_ms = status.st_mtime * SECOND_MS - wall_clock_ms();
    waiter->responsive = tristate_of(pid >= 0 && left_ms > 0 && left_ms < LONGEST_RENEWAL_MS &&
                                     !(pid && lineage_is_suspended(pid)));
    if (fd >= 0)
        close(fd);
    free(path);
    return waiter->responsive == YES;
}

void claims_wake(const struct claim *waiter)
{
    char *path = path_of(waiter->id, true, PIPE_SUFFIX);
    struct stat status;
    int fd = open_shared(path, O_WRONLY, &status);
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN);
    if (S_ISFIFO(status.st_mode) && status.st_uid == waiter->uid)
        file_write_all(fd, "", 1);
    signal(SIGPIPE, usual);
    if (fd >= 0)
        close(fd);
    free(path);
}

static int earliest_first(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;
    return claim_is_earlier(b, a) - claim_is_earlier(a, b);
}

void claims_wake_watchers(struct claim_list waiting, const char *stream)
{
    struct arena arena = {0};
    struct claim_list woken = {0};
    if (waiting.count)
        qsort(waiting.items, waiting.count, sizeof *waiting.items, earliest_first);
    array_each (waiter, waiting) {
        if ((stream && !text_equal(waiter->stream, stream)) ||
            array_find(woken, stream, waiter->stream) || !claims_is_responsive(waiter))
            continue;
        *array_add(&arena, &woken) = *waiter;
        claims_wake(waiter);
    }
    arena_free(&arena);
}

bool claim_is_earlier(const struct claim *a, const struct claim *b)
{
    if (a->since != b->since)
        return a->since < b->since;
    return strcmp(a->id, b->id) < 0;
}

/* Writing */

/* It is unreadable until it is locked, since another user's read lock would prevent that. */
static bool create_files(struct claim_file *file, bool waiting)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    char *seed = xasprintf("%ld %ld %p", (long)now.tv_sec, (long)now.tv_usec, (void *)file);
    /* With the pid first, commands that start in the same millisecond keep their order. */
    snprintf(file->id, sizeof file->id, "1%06x%06x", (unsigned)getpid() & 0xffffff,
             (unsigned)(text_hash(seed) >> 16) & 0xffffff);
    free(seed);
    char *path = path_of(file->id, waiting, "");
    char *pipe_path = path_of(file->id, waiting, PIPE_SUFFIX);
    mode_t mask = umask(0);
    if (named_folder())
        mkdir(named_folder(), S_ISVTX | 0777);
    file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    file->wake_fd = -1;
    file->path = file->fd < 0 ? NULL : xstrdup(path);
    if (file->fd >= 0)
        file->fd = descriptor_move_up(file->fd, !waiting);
    bool is_made = file->path && claim_lock(file->fd, LOCK_OF_COMMAND) &&
                   fchmod(file->fd, 0644) == 0 &&
                   (!waiting || (mkfifo(pipe_path, 0622) == 0 &&
                                 (file->wake_fd = open(pipe_path, O_RDWR | O_CLOEXEC)) >= 0));
    int error = errno;
    umask(mask);
    free(pipe_path);
    free(path);
    own_files[waiting] = file;
    errno = error;
    return is_made;
}

static bool write_file(const struct claim_file *file, struct claim *claim)
{
    claim->version = FORMAT_VERSION;
    claim->id = file->id;
    claim->pid = getpid();
    claim->pid_namespace = lineage_pid_namespace();
    char *text = ENCODE_TEXT(claim, claim);
    size_t length = strlen(text);
    errno = EFBIG;
    bool is_written = length <= FILE_LIMIT && lseek(file->fd, 0, SEEK_SET) == 0 &&
                      file_write_all(file->fd, text, length) &&
                      ftruncate(file->fd, (off_t)length) == 0;
    int error = errno;
    free(text);
    errno = error;
    return is_written;
}

const char *claim_publish(struct arena *arena, struct claim_file *file, struct claim *claim)
{
    if ((file->path || create_files(file, claim->waiting)) && write_file(file, claim))
        return NULL;
    const char *reason = strerror(errno);
    claim_withdraw(file);
    return arena_printf(arena, "%s: %s", find_folder(), reason);
}

void claim_withdraw(struct claim_file *file)
{
    for (size_t i = 0; i < COUNT(own_files); i++)
        own_files[i] = own_files[i] == file ? NULL : own_files[i];
    if (!file->path)
        return;
    remove_files(file->path);
    close(file->fd);
    if (file->wake_fd >= 0)
        close(file->wake_fd);
    free(file->path);
    *file = (struct claim_file){0};
}

bool claim_renew(const struct claim_file *file, int64_t until_ms)
{
    struct timeval until = {.tv_sec = (time_t)(until_ms / SECOND_MS + 1)};
    struct stat status;
    return file->path && futimes(file->fd, (struct timeval[]){until, until}) == 0 &&
           fstat(file->fd, &status) == 0 && status.st_nlink;
}
