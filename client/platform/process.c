#include "client/platform/process.h"

#include "base/memory.h"
#include "client/terminal/fail.h"
#include "protocol/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_OWN_FD 3
#define FIRST_HIGH_FD 200
#define CANNOT_RUN 127
#define SIGNALLED 128

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void redirect(int from, int to)
{
    dup2(from ? from : open("/dev/null", O_RDWR), to);
    fcntl(to, F_SETFD, 0);
}

_Noreturn static void become(const struct program *program)
{
    if (program->detached && (setsid() < 0 || fork() != 0))
        _exit(0);
    reset_signals();
    redirect(program->input, STDIN_FILENO);
    redirect(program->output, STDOUT_FILENO);
    redirect(program->errors, STDERR_FILENO);
    os_close_from(FIRST_OWN_FD);
    for (const char *const *pair = program->variables; pair && *pair; pair += 2)
        setenv(pair[0], pair[1], true);

    execvp(program->argv[0], (char *const *)program->argv);
    complain("cannot run %s: %s", program->argv[0], strerror(errno));
    _exit(CANNOT_RUN);
}

pid_t process_start(const struct program *program)
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0)
        become(program);
    if (pid > 0 && program->detached)
        process_wait(pid);
    return pid;
}

int process_wait(pid_t pid)
{
    if (pid < 0)
        return CANNOT_RUN;
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

pid_t process_start_piped(struct program program, int standard_fd, int *our_end)
{
    int ends[2];
    if (pipe(ends) < 0)
        return -1;
    /* If a standard descriptor is closed, pipe returns that number, so move both ends up. */
    for (int i = 0; i < 2; i++) {
        int moved = fcntl(ends[i], F_DUPFD_CLOEXEC, FIRST_OWN_FD);
        close(ends[i]);
        ends[i] = moved;
    }
    int its_end = ends[standard_fd != STDIN_FILENO];
    *our_end = ends[standard_fd == STDIN_FILENO];
    int *const standard[] = {&program.input, &program.output, &program.errors};
    *standard[standard_fd] = its_end;
    pid_t pid = ends[0] < 0 || ends[1] < 0 ? -1 : process_start(&program);
    if (its_end >= 0)
        close(its_end);
    if (pid < 0 && *our_end >= 0)
        close(*our_end);
    return pid;
}

char *program_find(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? xstrdup(name) : NULL;
    char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    char *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

bool program_is_installed(const char *name)
{
    char *path = program_find(name);
    bool found = path;
    free(path);
    return found;
}

int descriptor_move_up(int fd, bool survives_exec)
{
    int copy = fcntl(fd, F_DUPFD, FIRST_HIGH_FD);
    if (copy >= 0)
        close(fd);
    fd = copy >= 0 ? copy : fd;
    fcntl(fd, F_SETFD, survives_exec ? 0 : FD_CLOEXEC);
    return fd;
}
