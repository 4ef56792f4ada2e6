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
