/* Every limit of the protocol. docs/protocol.md says what happens past each. */
#pragma once

#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define PROTOCOL_VERSION 2

#define REQUEST_LINE_LIMIT (64 * KIB) /* its nesting: JSON_DEPTH_LIMIT */
#define UNREAD_LIMIT (1 * MIB)        /* per client */
#define BUFFERED_LIMIT (32 * MIB)     /* all clients together */
#define BATCH_REPLY_LIMIT (4 * MIB)
#define WAITING_CALL_LIMIT 64 /* per client: calls that do not answer at once */

/* The same for all the clients of one user, other than root and the daemon's own. */
#define USER_WAITING_CALL_LIMIT 1024
#define USER_RECORDER_LIMIT 16
#define USER_REPORT_LIMIT 4

/* How long a call waits for a scan, and for any other job that reads or writes files. */
#define SCAN_TIMEOUT_MS 5000
#define JOB_TIMEOUT_MS 10000

/* What a helper program may print, and the descriptor that it prints on. */
#define REPLY_LIMIT (1 * MIB)
#define REPLY_FD 3

/* The exit status of a helper that did not load its driver, because that might have woken a GPU. */
#define EXIT_POSTPONED 75
