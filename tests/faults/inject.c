/*
 * Preloaded into the daemon, this lists its calls into the system, or makes one of them fail or
 * block. The test steers it through the file $FAULT_CONTROL, which both map; see injector.py.
 */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum mode { OFF, TRACE, FAIL, BLOCK };

static struct control {
    atomic_int mode, error;
    atomic_int skip, times; /* of the calls that match: how many pass first, how many then fail */
    atomic_int hits, traced;
    char call[1024]; /* its name, a space, and its path */
    char trace[1 << 20];
} * control;

/* umockdev makes calls of its own, which are not the daemon's. */
static _Thread_local int depth;

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("FAULT_CONTROL");
    if (!path || strcmp(program_invocation_short_name, "whichgpud") != 0)
        return;
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR);
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    syscall(SYS_close, fd);
}

static void trace(const char *call)
{
    size_t length = strlen(call);
    size_t at = (size_t)atomic_fetch_add(&control->traced, (int)length + 1);
    if (at + length < sizeof control->trace)
        *(char *)mempcpy(control->trace + at, call, length) = '\n';
}

/* If so, errno is set. */
static bool must_fail(const char *name, const char *path)
{
    int mode = control && !depth && path ? control->mode : OFF;
    if (mode == OFF)
        return false;
    char call[sizeof control->call];
    snprintf(call, sizeof call, "%s %.900s", name, path);
    if (mode == TRACE)
        trace(call);
    if (mode == TRACE || strcmp(call, control->call) != 0 || control->skip-- > 0 ||
        control->times-- <= 0)
        return false;

    control->hits++;
    while (mode == BLOCK && control->mode == BLOCK)
        usleep(1000);
    errno = control->error;
    return mode == FAIL;
}

/* NULL unless it is a file or a folder, and somebody wants to know. */
static const char *path_of(int fd)
{
    static _Thread_local char path[PATH_MAX];
    if (!control || depth || control->mode == OFF)
        return NULL;
    char link[32];
    int saved = errno;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    errno = saved;
    path[length > 0 ? length : 0] = '\0';
    return *path == '/' && fd > STDERR_FILENO ? path : NULL;
}

/* The body of a function that passes its arguments on, unless it must give `failure`. */
#define PASS_ON(function, name, path, failure, ...)                                                \
    static __typeof__(function) *next;                                                             \
    if (must_fail(name, path))                                                                     \
        return failure;                                                                            \
    depth++;                                                                                       \
    if (!next)                                                                                     \
        *(void **)&next = dlsym(RTLD_NEXT, #function);                                             \
    __auto_type result = next(__VA_ARGS__);                                                        \
    depth--;                                                                                       \
    return result

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, cert-dcl*, readability-*)
 */
#define WRAP(type, function, parameters, path, failure, ...)                                       \
    type function parameters                                                                       \
    {                                                                                              \
        PASS_ON(function, #function, path, failure, __VA_ARGS__);                                  \
    }

/* What a hardened build calls in place of `name`. */
#define WRAP_CHECKED(type, name, function, parameters, path, failure, ...)                         \
    type function parameters;                                                                      \
    type function parameters                                                                       \
    {                                                                                              \
        PASS_ON(function, #name, path, failure, __VA_ARGS__);                                      \
    }

static mode_t take_mode(int flags, va_list arguments)
{
    return flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = take_mode(flags, arguments);
    va_end(arguments);
    PASS_ON(open, "open", path, -1, path, flags, mode);
}

/* Not through umockdev, which AddressSanitizer is not ready for when it makes its log folder. */
int mkdir(const char *path, mode_t mode)
{
    return must_fail("mkdir", path) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

/* clang-format off */
WRAP(FILE *, fopen, (const char *path, const char *mode), path, NULL, path, mode)
WRAP(DIR *, opendir, (const char *path), path, NULL, path)
WRAP(struct dirent *, readdir, (DIR *folder), path_of(dirfd(folder)), NULL, folder)
WRAP(ssize_t, getdents64, (int fd, void *to, size_t size), path_of(fd), -1, fd, to, size)
WRAP(ssize_t, read, (int fd, void *to, size_t size), path_of(fd), -1, fd, to, size)
WRAP(ssize_t, pread, (int fd, void *to, size_t size, off_t at), path_of(fd), -1, fd, to, size, at)
WRAP(ssize_t, readlink, (const char *path, char *to, size_t size), path, -1, path, to, size)
WRAP(char *, realpath, (const char *path, char *to), path, NULL, path, to)
WRAP(int, access, (const char *path, int mode), path, -1, path, mode)
WRAP(int, stat, (const char *path, struct stat *status), path, -1, path, status)
WRAP(int, lstat, (const char *path, struct stat *status), path, -1, path, status)
WRAP(int, fstat, (int fd, struct stat *status), path_of(fd), -1, fd, status)

WRAP(ssize_t, write, (int fd, const void *from, size_t size), path_of(fd), -1, fd, from, size)
WRAP(ssize_t, pwrite, (int fd, const void *from, size_t size, off_t at), path_of(fd), -1, fd, from, size, at)
WRAP(off_t, lseek, (int fd, off_t at, int whence), path_of(fd), -1, fd, at, whence)
WRAP(int, ftruncate, (int fd, off_t size), path_of(fd), -1, fd, size)
WRAP(int, fsync, (int fd), path_of(fd), -1, fd)
WRAP(int, fdatasync, (int fd), path_of(fd), -1, fd)
WRAP(int, flock, (int fd, int operation), path_of(fd), -1, fd, operation)
WRAP(int, rename, (const char *from, const char *to), from, -1, from, to)
WRAP(int, unlink, (const char *path), path, -1, path)

WRAP(int, socketpair, (int domain, int type, int protocol, int fds[2]), "", -1, domain, type, protocol, fds)
WRAP(int, inotify_init1, (int flags), "", -1, flags)
WRAP(int, inotify_add_watch, (int fd, const char *path, uint32_t mask), path, -1, fd, path, mask)
WRAP(int, pipe2, (int fds[2], int flags), "", -1, fds, flags)
WRAP(pid_t, fork, (void), "", -1, )
WRAP(int, execvp, (const char *path, char *const words[]), path, -1, path, words)

WRAP_CHECKED(int, open, __open_2, (const char *path, int flags), path, -1, path, flags)
WRAP_CHECKED(ssize_t, read, __read_chk, (int fd, void *to, size_t size, size_t room), path_of(fd), -1, fd, to, size, room)
WRAP_CHECKED(ssize_t, readlink, __readlink_chk, (const char *path, char *to, size_t size, size_t room), path, -1, path, to, size, room)
WRAP_CHECKED(char *, realpath, __realpath_chk, (const char *path, char *to, size_t room), path, NULL, path, to, room)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, cert-dcl*, readability-*) */
