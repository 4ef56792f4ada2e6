/* A glance in the words of Waybar and of SwiftBar. Neither is offered the rows for clicking. */
#include "client/glance/glance.h"

#include "client/terminal/format.h"
#include "client/terminal/output.h"
#include "client/terminal/quote.h"

#include <stdlib.h>

static const char *title_of(struct arena *arena, const struct glance *glance, const char *template)
{
    if (!template || !glance->active)
        return glance->text;
    cJSON *json = ENCODE(active, glance->active);
    const char *title = arena_adopt(arena, format_expand(template, json));
    cJSON_Delete(json);
    return title;
}

struct module {
    const char *text, *alt, *tooltip;
    struct texts class;
};
static const struct field module_fields[] = {
    {FIELD(module, text)}, {FIELD(module, alt)}, {FIELD(module, tooltip)}, {FIELD(module, class)}};
static const struct schema module_schema = {STRUCT_SCHEMA(module, module_fields)};

char *glance_for_waybar(const struct glance *glance, const char *template)
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct buffer tooltip = {0};
    markup_add_text(&text, title_of(&arena, glance, template));
    array_each (row, glance->rows) {
        if (row->kind >= ROW_PIN)
            continue;
        buffer_add_text(&tooltip, tooltip.length ? "\n" : "");
        markup_add_text(&tooltip, row->text);
    }
    struct module module = {arena_adopt(&arena, buffer_finish(&text)), glance->classes.items[0],
                            arena_adopt(&arena, buffer_finish(&tooltip)), glance->classes};
    char *line = ENCODE_TEXT(module, &module);
    arena_free(&arena);
    return line;
}

/* A | would begin parameters, such as a command to run; a \ an escape; and dashes a submenu. */
static void add_swiftbar_line(struct buffer *frame, const char *text, const char *style)
{
    char *safe = text_to_printable(text);
    for (char *at = safe; *at; at++)
        if (*at == '|' || *at == '\\')
            *at = '/';
    buffer_printf(frame, "%s%s | emojize=false symbolize=false trim=false%s\n",
                  *safe == '-' ? " " : "", safe, style);
    free(safe);
}

char *glance_for_swiftbar(const struct glance *glance, const char *template)
{
    struct arena arena = {0};
    struct buffer frame = {0};
    add_swiftbar_line(&frame, title_of(&arena, glance, template), "");
    buffer_add_text(&frame, "---\n");
    array_each (row, glance->rows) {
        if (row->kind == ROW_SEPARATOR)
            buffer_add_text(&frame, "---\n");
        else if (row->kind < ROW_PIN)
            add_swiftbar_line(&frame, row->text, row->kind == ROW_FACT ? " color=black,white" : "");
    }
    buffer_add_text(&frame, "~~~");
    arena_free(&arena);
    return buffer_finish(&frame);
}
