/* Keeps one user's processes hidden from another. */
#pragma once

#include "daemon/server/peer.h"
#include "protocol/awake.h"
#include "protocol/event.h"
#include "protocol/sample.h"

#include <sys/types.h>

/* Takes out of an event what this user may not see. Returns whether there was any. */
bool privacy_redact_event(struct arena *arena, struct event *event, uid_t uid);

/* Of a reason that names another user's process, only the code stays. */
void privacy_redact_reason(struct first_reason *reason, uid_t uid);

/* The same. Other users' times stay, without a name, so that they still add up. */
bool privacy_redact_users(struct arena *arena, struct user_times *times, uid_t uid);

/* A copy without other users' processes, which then says that some are hidden. */
struct holders *privacy_redact_holders(struct arena *arena, const struct holders *holders,
                                       uid_t uid);

/* The same, but of their jobs it keeps what `ps` would show this client. */
struct holders *privacy_redact_who(struct arena *arena, const struct holders *who,
                                   const struct peer *peer);

/* The first for an update, in which their opens become those of an unidentified program. */
struct holder_update privacy_redact_update(struct arena *arena, const struct holder_update *fact,
                                           uid_t uid);

/* Other users' jobs stay in it, so that they count, but without a pid, a name or figures. */
struct sample privacy_redact_sample(struct arena *arena, const struct sample *sample, uid_t uid);

/*
 * In place, so that their jobs count exactly as they do now: each of other users' processes loses
 * its name and figures, and gets a negative number for a pid. `holders` may be NULL.
 */
void privacy_disguise_processes(struct arena *arena, const struct holders *holders,
                                struct gpu_samples samples, uid_t uid);
