#include "client/render/properties.h"

#include "base/buffer.h"
#include "client/terminal/units.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_WIDTH 24
#define INDENT 4
#define LIST_LIMIT 80 /* a Vulkan driver has hundreds of extensions */

void property_print_and_free(const char *label, enum style style, char *text)
{
    print_text(DIM, "%*s%-*s ", INDENT, "", LABEL_WIDTH, label);
    print_wrapped(style, INDENT + LABEL_WIDTH + 1, text);
    free(text);
}

void property_text(const char *label, const char *text)
{
    if (text && *text)
        property_print(label, PLAIN, "%s", text);
}

static struct label with_unit(struct number number, const char *name)
{
    const char *ending = strrchr(name, '_');
    if (number.known && text_equal(ending, "_bytes"))
        return human_bytes(number.value);
    if (number.known && text_equal(ending, "_mhz"))
        return human_si(number.value * 1e6, "Hz");
    return human_number(number);
}

static void add_value(struct buffer *text, const struct field *field, const void *value)
{
    enum schema_kind kind = field->schema->kind;
    if (text->length)
        buffer_add_text(text, kind == SCHEMA_TEXT ? " " : " × ");
    if (kind == SCHEMA_TEXT)
        buffer_add_text(text, *(const char *const *)value);
    else if (kind == SCHEMA_KEYWORD)
        buffer_add_text(text, keyword_text(field->schema, *(const unsigned *)value));
    else if (kind == SCHEMA_TRISTATE)
        buffer_add_text(text, *(const enum tristate *)value == YES ? "yes" : "no");
    else if (kind == SCHEMA_NUMBER || kind == SCHEMA_COUNT)
        buffer_add_text(text, with_unit(*(const struct number *)value, field->name).text);
}

void properties_print(const struct schema *schema, const void *owner)
{
    schema_each (field, schema) {
        if (!field->property || !field->property->label || !field_is_known(field, owner))
            continue;
        struct any_array values = field_values(field, owner);
        struct buffer text = {0};
        if (values.count > LIST_LIMIT)
            buffer_printf(&text, "%zu; --json lists them", values.count);
        for (size_t i = 0; values.count <= LIST_LIMIT && i < values.count; i++)
            add_value(&text, field, values.items + i * field->schema->size);
        property_text(field->property->label, text.data);
        buffer_free(&text);
    }
}
