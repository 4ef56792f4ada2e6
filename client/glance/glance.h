/* What the tray, Waybar and SwiftBar show: a sign, a few words and a menu. */
#pragma once

#include "protocol/query.h"

/* Of several cards, the one with the later sign is shown. */
enum sign {
    SIGN_OFF, /* also if there is no card */
    SIGN_ASLEEP,
    SIGN_UNKNOWN, /* also if there is no daemon */
    SIGN_AWAKE,
    SIGN_DISPLAY,
    SIGN_FAILED,
};

enum row_kind {
    ROW_SEPARATOR,
    ROW_FACT,
    ROW_DETAIL,
    ROW_TO_TYPE, /* what the next row does, for where nothing can be clicked */
    ROW_PIN,     /* this one and the rest are for clicking */
    ROW_START_DAEMON,
    ROW_QUIT,
};

struct row {
    enum row_kind kind;
    const char *text;    /* indented, and short enough for a menu, which does not wrap */
    const char *program; /* to pin */
};
struct rows ARRAY_OF(struct row);

/* `text` and the rows' texts are printable UTF-8. */
struct glance {
    struct arena arena;
    enum sign sign;
    const char *text; /* as in "dGPU: game" */
    struct rows rows;
    struct texts classes;        /* for a style sheet; the first is the mode */
    const struct active *active; /* or NULL */
    int64_t renewal_ms;          /* how soon its reasons should be asked for again; or 0 */
};

/* Without `who`, the result gives no reasons. */
NEVER_NULL struct glance *glance_of(const struct query_result *result);

/* `problem` is NULL if no daemon is running. */
NEVER_NULL struct glance *glance_offline(const char *problem);

void glance_free(struct glance *glance);

/* What the bars read, without the last newline. The caller frees each. `template` may be NULL. */
NEVER_NULL char *glance_for_waybar(const struct glance *glance, const char *template);
NEVER_NULL char *glance_for_swiftbar(const struct glance *glance, const char *template);
