#include "daemon/core/causes.h"

const char *phrase_update(struct arena *arena, const char *from, const char *to)
{
    if (!from || !to || text_equal(from, to))
        return NULL;
    return arena_printf(arena, "driver updated from %s to %s", from, to);
}

const char *phrase_driver(struct arena *arena, const struct driver *from, const struct driver *to)
{
    if (from && to && text_equal(from->name, to->name))
        return phrase_update(arena, from->version, to->version);
    if (from && to)
        return arena_printf(arena, "driver changed from %s to %s", from->name, to->name);
    if (to)
        return arena_printf(arena, "driver %s was bound", to->name);
    return from ? arena_printf(arena, "driver %s was unbound", from->name) : NULL;
}

static const char *external_only_in(struct displays these, struct displays those)
{
    array_each (display, these)
        if (those.known && !display->builtin && !array_find(those, name, display->name))
            return display->name;
    return NULL;
}

const char *phrase_displays(struct arena *arena, struct displays from, struct displays to)
{
    const char *came = external_only_in(to, from);
    const char *went = external_only_in(from, to);
    if (came)
        return arena_printf(arena, "display %s was connected", came);
    return went ? arena_printf(arena, "display %s was disconnected", went) : NULL;
}

const char *phrase_setting(struct arena *arena, const char *name, const char *from, const char *to)
{
    return to && !text_equal(from, to) ? arena_printf(arena, "%s changed to %s", name, to) : NULL;
}

/* The first display of this GPU that is in both scans, and has become as `lit` says. */
static const struct display *find_turned(const struct scan *before, const struct scan *after,
                                         const char *id, bool lit)
{
    const struct scanned_gpu *old = scan_gpu(before, id);
    const struct scanned_gpu *new = scan_gpu(after, id);
    for (size_t i = 0; old && new &&i < new->displays.count; i++) {
        const struct display *display = &new->displays.items[i];
        const struct display *was = array_find(old->displays, name, display->name);
        if (was && display->name && display->lit == lit && was->lit != lit)
            return display;
    }
    return NULL;
}

static bool has_panel(const struct scanned_gpu *gpu)
{
    for (size_t i = 0; gpu && i < gpu->displays.count; i++)
        if (gpu->displays.items[i].builtin)
            return true;
    return false;
}

const char *phrase_lighting(struct arena *arena, const struct scan *before,
                            const struct scan *after, const struct event *event)
{
    if (has_panel(scan_gpu(before, event->from.gpu)) && has_panel(scan_gpu(after, event->gpu)))
        return NULL; /* a mux has moved it */
    const struct display *display = find_turned(before, after, event->from.gpu, false);
    display = display ? display : find_turned(before, after, event->gpu, true);
    return display ? arena_printf(arena, "%sdisplay %s was turned %s",
                                  display->builtin ? "the built-in " : "", display->name,
                                  display->lit ? "on" : "off")
                   : NULL;
}
