/*
 * All that one scan read: a tree of files, and the answers that came from elsewhere. While a thread
 * uses a snapshot, the platform code on that thread reads through it. One that is being taken
 * fills itself from the machine. One that is replayed never looks at the machine.
 */
#pragma once

#include "protocol/schema.h"

enum node_kind { NODE_UNKNOWN, NODE_FOLDER, NODE_FILE, NODE_LINK };

/* A file, a folder or a link. The errors are errno values, or 0. */
struct node {
    const char *name;
    struct node *parent, *first_child, *last_child, *sibling;
    enum node_kind kind; /* unknown if there is a `lookup_error` */

    const char *text; /* a link's target; or what was read of a file, if anything was */
    size_t length;
    int lookup_error, read_error, access_error;

    size_t read_limit; /* while the snapshot is taken: how much has been asked for */
    struct node *next_in_bucket;
};

/* Zeroed, it is empty, and is for replaying. */
struct snapshot {
    bool taking;
    struct arena arena;
    struct node files;
    struct node answers; /* a child for each topic, and below that one with JSON for each subject */

    struct node **buckets;
    size_t bucket_count, node_count;
    size_t reads, bytes;
};

/* A scan may do this much through a snapshot, which bounds the time that a crafted one can take. */
#define SNAPSHOT_READ_LIMIT 30000
#define SNAPSHOT_BYTE_LIMIT (32 << 20)

void snapshot_free(struct snapshot *snapshot);

/* Makes this thread read through `snapshot`, or through none. Returns the one used so far. */
struct snapshot *snapshot_use(struct snapshot *snapshot);
struct snapshot *snapshot_in_use(void);

/* NULL if there is none. `name` need not end with a NUL. */
struct node *snapshot_child(const struct snapshot *snapshot, const struct node *parent,
                            const char *name, size_t length);

/* The child of that name, which is added if it is new. */
struct node *snapshot_add(struct snapshot *snapshot, struct node *parent, const char *name,
                          size_t length);

/* Counts work towards the limits. Once this returns false, everything reads as absent. */
bool snapshot_spend(struct snapshot *snapshot, size_t reads, size_t bytes);

/* NULL, or why a scan that read through it is worthless. */
const char *snapshot_error(const struct snapshot *snapshot);

/* One answer that is not a file's, as JSON text. */
void snapshot_set_answer(struct snapshot *snapshot, const char *topic, const char *subject,
                         const char *json);

/*
 * In a replay, gives the answer that was kept, which is all unknown if none was. Otherwise gives
 * NULL: ask the machine, and pass its answer to snapshot_keep.
 */
const void *snapshot_recall(const char *topic, const char *subject, const struct schema *schema);
void snapshot_keep(const char *topic, const char *subject, const struct schema *schema,
                   const void *value);

/* Both of those for a text, or NULL, that `ask` gives. The files that it reads are not kept. */
const char *snapshot_ask(struct arena *arena, const char *topic, const char *subject,
                         const char *(*ask)(struct arena *arena, const char *subject));
