/* Reads the daemon's history one event at a time, and holds only one page of it. */
#pragma once

#include "client/connection/connection.h"
#include "client/connection/received.h"

#define FROM_THE_START (-1)

struct history_pages {
    struct connection *connection;
    int64_t since;        /* a seq, or FROM_THE_START */
    unsigned types;       /* a BIT for each enum event_type; 0 for all */
    int64_t from;         /* a time, or 0: the daemon may leave out older events */
    int page_size;        /* in events; 0 leaves it to the daemon */
    enum outcome outcome; /* of the last call to the daemon */
    struct gaps gaps;     /* in the pages so far */
    struct arena arena;   /* of `gaps`; the caller frees it */
    cJSON *page;
    struct received current;
};

/* The params of `history` and `subscribe`. `seq` may be FROM_THE_START. */
cJSON *params_since(int64_t seq);

/* Adds the param `from`, unless it is 0. Returns `params`. */
cJSON *params_from(cJSON *params, int64_t time);

/* The next event, valid until the next call. NULL, with all freed, at the end or on an error. */
struct received *history_pages_next(struct history_pages *pages);

/* For a reader that stops before the end. */
void history_pages_free(struct history_pages *pages);
