/* What a client could do without the daemon, which the system's daemon then also does for it. */
#include "daemon/platform.h"

#include "daemon/linux/files.h"
#include "protocol/limits.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/xattr.h>

#define GROUP_LIMIT 4096 /* beyond it, only the main group counts */
#define ACL_LIMIT 128
#define READ_WRITE (ACL_READ | ACL_WRITE)

struct credentials {
    struct ucred main;
    gid_t groups[GROUP_LIMIT];
    size_t group_count;
};

static bool read_credentials(int socket_fd, struct credentials *peer)
{
    socklen_t size = sizeof peer->groups;
    bool has_groups = getsockopt(socket_fd, SOL_SOCKET, SO_PEERGROUPS, peer->groups, &size) == 0;
    peer->group_count = has_groups ? size / sizeof(gid_t) : 0;
    size = sizeof peer->main;
    return getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer->main, &size) == 0;
}

static bool is_in_group(const struct credentials *peer, gid_t group)
{
    for (size_t i = 0; i < peer->group_count; i++)
        if (peer->groups[i] == group)
            return true;
    return peer->main.gid == group;
}

static bool grants(unsigned permissions)
{
    return (permissions & READ_WRITE) == READ_WRITE;
}

/* As acl(5) describes. Logind gives the user at the seat access by an ACL. */
static bool may_open(const struct credentials *peer, const char *path)
{
    struct stat file;
    if (!file_status(path, &file))
        return false;
    if (file.st_uid == peer->main.uid)
        return grants(file.st_mode >> 6);

    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[ACL_LIMIT];
    } acl;
    ssize_t size = getxattr(path, "system.posix_acl_access", &acl, sizeof acl);
    size_t count = size > 0 ? ((size_t)size - sizeof acl.header) / sizeof *acl.entries : 0;
    unsigned mask = file.st_mode >> 3; /* without an ACL, the group's permissions */
    bool is_member = !count && is_in_group(peer, file.st_gid);
    bool granted = is_member && grants(mask);
    for (size_t i = 0; i < count; i++) {
        unsigned tag = le16toh(acl.entries[i].e_tag);
        unsigned id = tag == ACL_GROUP_OBJ ? file.st_gid : le32toh(acl.entries[i].e_id);
        bool entry_grants = grants(le16toh(acl.entries[i].e_perm) & mask);
        if (tag == ACL_USER && id == peer->main.uid)
            return entry_grants;
        bool applies = (tag == ACL_GROUP_OBJ || tag == ACL_GROUP) && is_in_group(peer, id);
        is_member |= applies;
        granted |= applies && entry_grants;
    }
    return is_member ? granted : grants(file.st_mode);
}

/* NVIDIA's files all have one mode, and which is this card's may not be known while it sleeps. */
bool platform_peer_may_open(int socket_fd, const struct gpu *gpu)
{
    struct credentials peer;
    if (!read_credentials(socket_fd, &peer))
        return false;
    array_each (file, gpu->device_files)
        if (may_open(&peer, *file))
            return true;
    return !gpu->device_files.count && gpu_has_nvml(gpu) && may_open(&peer, "/dev/nvidiactl");
}

/* Unknown if the list cannot be read. Of several mounts in one place, the last is seen. */
static enum tristate hides_processes(const struct credentials *peer, const char *mounts_path)
{
    char *mounts = file_load(mounts_path, 16 * MIB, NULL);
    enum tristate hides = mounts ? NO : UNKNOWN;
    for (char *rest = mounts; rest;) {
        const char *options = strstr(strsep(&rest, "\n"), " /proc proc ");
        if (!options)
            continue;
        const char *group = strstr(options, ",gid=");
        bool is_exempt = group && !strstr(options, ",hidepid=ptraceable") &&
                         is_in_group(peer, (gid_t)strtoul(group + strlen(",gid="), NULL, 10));
        hides = tristate_of(strstr(options, ",hidepid=") && !is_exempt);
    }
    free(mounts);
    return hides;
}

/* A sandbox may give the daemon a /proc of its own, so init's counts too. */
bool platform_peer_sees_processes(int socket_fd)
{
    struct credentials peer;
    return read_credentials(socket_fd, &peer) &&
           hides_processes(&peer, "/proc/self/mounts") == NO &&
           hides_processes(&peer, "/proc/1/mounts") != YES;
}
