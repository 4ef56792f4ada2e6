/* Reads the history off the loop, for one request after another, and the users in turn. */
#pragma once

#include "base/list.h"
#include "daemon/history/store.h"

#include <sys/types.h>

/* What to read. The reader says which members count. */
struct history_query {
    uid_t uid;
    int64_t since; /* a seq */
    int64_t from;  /* a time, or 0 */
    unsigned types;
    size_t count; /* the most events in a page, or 0 */
    size_t slices;
    bool restreams; /* each event is given the present stream */
};

struct archive_request {
    struct list link;
    struct history_query query;
    void (*deliver)(struct archive_request *request, const void *result);
};

/* The work for one request. It owns all that it needs, since the request may be withdrawn. */
struct reading {
    struct arena arena;
    struct history_query query;
    const char *stream;
    int64_t until;      /* the newest seq */
    const char *folder; /* NULL if only memory can be read */
    char *backlog;
    void *input; /* from `prepare` */
    const void *result;
};

struct archive_reader {
    void *(*prepare)(void *context, struct arena *arena); /* on the loop; may be NULL */
    const void *(*read)(struct reading *reading, struct cursor *cursor);
    void *context;
};

struct archive {
    const struct store *store;
    struct archive_reader reader;
    struct list waiting, served;
    struct disk_job job;
    struct reading reading;
};

void archive_init(struct archive *archive, const struct store *store, struct archive_reader reader);

/*
 * While the disk does not answer, requests are served from the events in memory.
 * To withdraw one, remove its link from whatever list it is in.
 */
void archive_request(struct archive *archive, struct archive_request *request);
