#include "protocol/paths.h"

#include "protocol/os.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char *first_program_path;

char *path_user_socket(void)
{
    char *folder = os_runtime_dir();
    char *path =
        folder ? xasprintf("%s/whichgpu/socket", folder) : path_user_socket_without_login();
    free(folder);
    return path;
}

char *path_user_socket_without_login(void)
{
    return xasprintf("/tmp/whichgpu-%u/socket", (unsigned)geteuid());
}

char *path_socket_lock(const char *socket_path)
{
    return xasprintf("%s.lock", socket_path);
}

bool path_to_address(const char *path, struct sockaddr_un *address)
{
    size_t length = strlen(path);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length == 0 || length >= sizeof address->sun_path)
        return false;
    memcpy(address->sun_path, path, length + 1);
    return true;
}

void path_remember_program(void)
{
    first_program_path = os_program_path();
}

/* Takes `program`, which may be NULL. A file that could not be looked for may still be there. */
static char *find_beside(char *program, const char *relative_dir, const char *name)
{
    char *path = program ? xasprintf("%s/%s/%s", dirname(program), relative_dir, name) : NULL;
    free(program);
    if (path &&
        (access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR && errno != EACCES)))
        return path;
    free(path);
    return NULL;
}

static char *find_installed(const char *relative_dir, const char *configured_dir, const char *name)
{
    char *path = find_beside(os_program_path(), relative_dir, name);
    if (!path)
        path = find_beside(xstrdup(first_program_path), relative_dir, name);
    return path ? path : xasprintf("%s/%s", configured_dir, name);
}

char *path_client(void)
{
    return find_installed("../../bin", BINDIR, "whichgpu");
}

char *path_daemon(void)
{
    return find_installed(".", BINDIR, "whichgpud");
}

char *path_helper(const char *name)
{
    return find_installed("../libexec/whichgpu", PKGLIBEXECDIR, name);
}

char *path_data(const char *name)
{
    return find_installed("../share/whichgpu", PKGDATADIR, name);
}
