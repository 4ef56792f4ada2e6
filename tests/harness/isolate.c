/*
 * Preloaded before umockdev, which fakes only /sys and lets the host show through in /dev and
 * /proc. With this, every path leads into the fake machine's folder, unless $HOST_PATHS lends it.
 */
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <syslog.h>
#include <unistd.h>

/* Declares `next`, the function that this one stands in front of. */
#define NEXT(function)                                                                             \
    __typeof__(function) *next;                                                                    \
    *(void **)&next = dlsym(RTLD_NEXT, #function)

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Copies the next item of a list that colons separate. False at its end. */
static bool take_item(const char **list, char item[PATH_MAX])
{
    if (!*list || !**list)
        return false;
    size_t length = strcspn(*list, ":");
    snprintf(item, PATH_MAX, "%.*s", (int)length, *list);
    *list += length + ((*list)[length] == ':');
    return true;
}

/* The first pattern that fits the path or a folder above it decides; with "!", against. */
static bool is_lent(const char *path)
{
    /* Shells and real drivers need the host's software, but neither its settings nor its GPUs. */
    const char *program = program_invocation_short_name;
    if (!starts_with(program, "whichgpu") && strcmp(program, "top") != 0 &&
        strcmp(program, "desktop") != 0)
        return !starts_with(path, "/etc/") && !starts_with(path, "/dev/nvidia") &&
               !starts_with(path, "/proc/driver/") && !strstr(path, "/nv-fabricmanager");
    char pattern[PATH_MAX];
    for (const char *list = getenv("HOST_PATHS"); take_item(&list, pattern);)
        if (fnmatch(pattern + (*pattern == '!'), path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return *pattern != '!';
    return false;
}

/* Either `path` itself, or `moved` with its place in the machine's folder. */
static const char *locate(const char *path, char moved[PATH_MAX])
{
    const char *root = getenv("UMOCKDEV_DIR");
    if (!root || !path || *path != '/' || starts_with(path, "/sys/") || starts_with(path, root) ||
        is_lent(path))
        return path;
    snprintf(moved, PATH_MAX, "%s%s", root, path);
    if (strcmp(path, "/dev/kmsg") == 0) /* umockdev would open it as a device with ioctls */
        return moved;
    int error = errno;
    bool umockdev_has_it = (starts_with(path, "/dev/") || starts_with(path, "/proc/")) &&
                           syscall(SYS_faccessat, AT_FDCWD, moved, F_OK) == 0;
    errno = error;
    return umockdev_has_it ? path : moved;
}

#define LOCATED(path) locate(path, (char[PATH_MAX]){0})

static char *without_root(char *path)
{
    const char *root = getenv("UMOCKDEV_DIR");
    if (path && root && starts_with(path, root))
        memmove(path, path + strlen(root), strlen(path) - strlen(root) + 1);
    return path;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, function, parameters, ...)                                                      \
    type function parameters;                                                                      \
    type function parameters                                                                       \
    {                                                                                              \
        NEXT(function);                                                                            \
        return next(__VA_ARGS__);                                                                  \
    }

#define WRAP_OPEN(function, parameters, ...)                                                       \
    int function parameters                                                                        \
    {                                                                                              \
        NEXT(function);                                                                            \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                        \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                          \
        va_end(rest);                                                                              \
        return next(__VA_ARGS__, flags, mode);                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-redundant-*) */
WRAP_OPEN(open, (const char *path, int flags, ...), LOCATED(path))
WRAP_OPEN(open64, (const char *path, int flags, ...), LOCATED(path))
WRAP_OPEN(openat, (int at, const char *path, int flags, ...), at, LOCATED(path))
WRAP_OPEN(openat64, (int at, const char *path, int flags, ...), at, LOCATED(path))
WRAP(int, __open_2, (const char *path, int flags), LOCATED(path), flags)
WRAP(FILE *, fopen, (const char *path, const char *mode), LOCATED(path), mode)
WRAP(FILE *, fopen64, (const char *path, const char *mode), LOCATED(path), mode)
WRAP(DIR *, opendir, (const char *path), LOCATED(path))
WRAP(int, scandir,
     (const char *path, struct dirent ***found, int (*wanted)(const struct dirent *),
      int (*order)(const struct dirent **, const struct dirent **)),
     LOCATED(path), found, wanted, order)
WRAP(int, access, (const char *path, int mode), LOCATED(path), mode)
WRAP(int, faccessat, (int at, const char *path, int mode, int flags), at, LOCATED(path), mode,
     flags)
WRAP(int, stat, (const char *path, struct stat *status), LOCATED(path), status)
WRAP(int, stat64, (const char *path, struct stat64 *status), LOCATED(path), status)
WRAP(int, lstat, (const char *path, struct stat *status), LOCATED(path), status)
WRAP(int, fstatat, (int at, const char *path, struct stat *status, int flags), at, LOCATED(path),
     status, flags)
WRAP(ssize_t, readlink, (const char *path, char *target, size_t size), LOCATED(path), target, size)
WRAP(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
     LOCATED(path), name, value, size)
WRAP(int, inotify_add_watch, (int fd, const char *path, uint32_t mask), fd, LOCATED(path), mask)

char *realpath(const char *path, char *resolved)
{
    NEXT(realpath);
    const char *place = LOCATED(path);
    return place == path ? next(path, resolved) : without_root(next(place, resolved));
}

char *__realpath_chk(const char *path, char *resolved, size_t size);
char *__realpath_chk(const char *path, char *resolved, size_t size)
{
    return size < PATH_MAX ? NULL : realpath(path, resolved);
}

/* Not by way of umockdev: AddressSanitizer makes its log folder before it is ready for that. */
int mkdir(const char *path, mode_t mode)
{
    return mkdirat(AT_FDCWD, path, mode);
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    NEXT(glob);
    const char *place = LOCATED(pattern);
    size_t earlier = flags & GLOB_APPEND ? found->gl_pathc : 0;
    int result = next(place, flags, on_error, found);
    for (size_t i = earlier; result == 0 && place != pattern && i < found->gl_pathc; i++)
        without_root(found->gl_pathv[i]);
    return result;
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    NEXT(connect);
    struct sockaddr_un local = {0};
    memcpy(&local, address.__sockaddr__, size < sizeof local ? size : sizeof local - 1);
    const char *place = local.sun_family == AF_UNIX ? LOCATED(local.sun_path) : local.sun_path;
    if (place == local.sun_path)
        return next(fd, address, size);
    snprintf(local.sun_path, sizeof local.sun_path, "%.*s", (int)sizeof local.sun_path - 1, place);
    return next(fd, (__CONST_SOCKADDR_ARG){.__sockaddr_un__ = &local}, sizeof local);
}

/*
 * Past every preloaded library, as the C library opens its own files. It gives a copy in memory,
 * so that ThreadSanitizer sees no descriptor close that it did not see open.
 */
static FILE *open_database(const char *path)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, LOCATED(path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    FILE *copy = fmemopen(NULL, 1 << 20, "w+");
    char chunk[4096];
    for (long length; copy && (length = syscall(SYS_read, fd, chunk, sizeof chunk)) > 0;)
        fwrite(chunk, 1, (size_t)length, copy);
    syscall(SYS_close, fd);
    if (copy)
        rewind(copy);
    return copy;
}

int getpwuid_r(uid_t uid, struct passwd *entry, char *strings, size_t size, struct passwd **found)
{
    *found = NULL;
    FILE *file = open_database("/etc/passwd");
    if (!file)
        return errno;
    while (fgetpwent_r(file, entry, strings, size, found) == 0 && entry->pw_uid != uid)
        *found = NULL;
    return fclose(file);
}

int getgrgid_r(gid_t gid, struct group *entry, char *strings, size_t size, struct group **found)
{
    *found = NULL;
    FILE *file = open_database("/etc/group");
    if (!file)
        return errno;
    while (fgetgrent_r(file, entry, strings, size, found) == 0 && entry->gr_gid != gid)
        *found = NULL;
    return fclose(file);
}

/* A daemon in the background would fill the host's log. */
void syslog(int priority, const char *format, ...)
{
    (void)priority, (void)format;
}

void __syslog_chk(int priority, int level, const char *format, ...);
void __syslog_chk(int priority, int level, const char *format, ...)
{
    (void)priority, (void)level, (void)format;
}

int gethostname(char *name, size_t size)
{
    snprintf(name, size, "fake-host");
    return 0;
}

static bool is_on_library_path(const char *name)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    for (const char *list = getenv("LD_LIBRARY_PATH"); take_item(&list, folder);) {
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/*
 * NVIDIA's libraries come from LD_LIBRARY_PATH, where the fakes are, or from nowhere. So does the
 * one that $ISOLATED_LIBRARY names. Any other driver is loaded only if a manifest names it.
 */
void *dlopen(const char *file, int mode)
{
    NEXT(dlopen);
    bool nvidia = file && (starts_with(file, "libcuda.") || starts_with(file, "libnvidia-"));
    const char *named = getenv("ISOLATED_LIBRARY");
    bool isolated = nvidia || (file && named && strcmp(file, named) == 0);
    if (!isolated || is_on_library_path(file))
        return next(file, mode);
    char missing[PATH_MAX];
    snprintf(missing, sizeof missing, "/nonexistent/%s", file);
    return next(missing, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-redundant-*) */
