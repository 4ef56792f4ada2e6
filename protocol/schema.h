/*
 * Every struct that crosses a socket, a pipe or a file has a schema: a table with one row for each
 * field. Copying, comparing, JSON (codec.h), schema.json and --format are all driven by it.
 *
 * Zero always means unknown, so a zeroed struct claims nothing:
 *
 *   text          const char *     NULL
 *   number        struct number    not `known`
 *   yes or no     enum tristate    UNKNOWN
 *   keyword       an enum          its first member, ..._UNKNOWN
 *   time          int64_t          0; otherwise milliseconds since 1970
 *   struct        a pointer        NULL
 *   array         see array.h      not `known`
 *
 * A plain bool, an int64_t and a struct that is held by value are always known.
 */
#pragma once

#include "base/array.h"
#include "base/text.h"

#include <math.h>
#include <stdint.h>

/* Compare with == YES or == NO: as a C condition, NO is true. */
enum tristate { UNKNOWN, NO, YES };

struct number {
    bool known;
    double value;
};
struct numbers ARRAY_OF(struct number);

static inline enum tristate tristate_of(bool value)
{
    return value ? YES : NO;
}

/* NAN gives an unknown number. */
static inline struct number number_of(double value)
{
    return isfinite(value) ? (struct number){true, value} : (struct number){0};
}

static inline double number_or(struct number number, double unknown)
{
    return number.known ? number.value : unknown;
}

enum schema_kind {
    SCHEMA_TEXT,
    SCHEMA_JSON, /* any JSON value, held as its text because it is only passed on */
    SCHEMA_BOOL,
    SCHEMA_TRISTATE,
    SCHEMA_INTEGER,
    SCHEMA_NUMBER,
    SCHEMA_COUNT, /* a struct number that is whole and not negative */
    SCHEMA_TIME,
    SCHEMA_KEYWORD,
    SCHEMA_STRUCT,
};

enum field_shape {
    SHAPE_VALUE,
    SHAPE_POINTER,
    SHAPE_ARRAY,
    SHAPE_SINGLE, /* an array of at most one item, which JSON shows without brackets */
    SHAPE_MAP,    /* an array of structs with two fields, which JSON shows as names and values */
    SHAPE_MERGED, /* a struct whose fields JSON shows among those of its owner */
};

enum field_presence {
    NULLABLE, /* unknown is null */
    REQUIRED, /* never null. If it is missing, text is decoded as "" and an array as empty */
    OPTIONAL, /* left out when it is unknown or false */
};

struct property {
    const char *label;  /* what `show` calls it */
    double least, most; /* unless `most` is 0, a value outside this range is impossible */
};

struct field {
    const char *name;
    const struct schema *schema;
    uint16_t offset;
    uint8_t shape, presence;
    uint32_t only;                   /* unless 0, a BIT for each tag under which the field exists */
    const struct property *property; /* NULL unless it is one of a device's */
};

/* This and struct field are kept small: the client relocates every table each time it starts. */
struct schema {
    enum schema_kind kind;
    uint16_t size;
    uint16_t count;      /* of fields or keywords */
    const char *name;    /* in schema.json's $defs, or NULL */
    const char *pattern; /* of text, for schema.json */

    const struct field *fields;
    const char *const *keywords;
    uint32_t only; /* unless 0, a BIT for each keyword that is allowed */

    /* A tag is an enum member that decides which fields exist. Structs inside inherit it. */
    bool tagged;
    uint8_t fixed_tag;
    uint16_t tag_offset;
};

extern const struct schema text_schema, json_schema, bool_schema, tristate_schema, integer_schema,
    number_schema, count_schema, time_schema;

#define BIT(index) (UINT32_C(1) << (index))

/*
 * Rows. FIELD takes a member of a basic type, and names it as C does. ENUM_FIELD and those after
 * it take the NAME of the type, which NAME_schema describes. A wrong name or type does not
 * compile. FIELD_AS spells everything out.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): names of types and members cannot have them. */
/* clang-format off */
#define MEMBER(owner, member) (((struct owner *)0)->member)
#define FIELD_AS(json_name, owner, member, its_schema, its_shape) \
    .name = (json_name), .schema = &(its_schema), .offset = offsetof(struct owner, member), \
    .shape = (its_shape)
#define FIELD(owner, member) \
    FIELD_AS(#member, owner, member, \
             *_Generic(MEMBER(owner, member), \
                       const char *: &text_schema, struct texts: &text_schema, \
                       struct number: &number_schema, struct numbers: &number_schema, \
                       bool: &bool_schema, enum tristate: &tristate_schema, \
                       int64_t: &integer_schema), \
             _Generic(MEMBER(owner, member), \
                      struct texts: SHAPE_ARRAY, struct numbers: SHAPE_ARRAY, default: SHAPE_VALUE))
#define CHECKED_FIELD(owner, member, part, type, its_schema, its_shape) \
    FIELD_AS(#member, owner, member, its_schema, \
             _Generic(((struct owner *)0)->part, __typeof__(type): (its_shape)))
/* clang-format on */
#define TIME_FIELD(owner, member)                                                                  \
    CHECKED_FIELD(owner, member, member, int64_t, time_schema, SHAPE_VALUE)
#define COUNT_FIELD(owner, member)                                                                 \
    CHECKED_FIELD(owner, member, member, struct number, count_schema, SHAPE_VALUE)
#define ENUM_FIELD(owner, member, name)                                                            \
    CHECKED_FIELD(owner, member, member, enum name, name##_schema, SHAPE_VALUE)
#define STRUCT_FIELD(owner, member, name)                                                          \
    CHECKED_FIELD(owner, member, member, struct name, name##_schema, SHAPE_VALUE)
#define MERGED_FIELD(owner, member, name)                                                          \
    CHECKED_FIELD(owner, member, member, struct name, name##_schema, SHAPE_MERGED)
#define POINTER_FIELD(owner, member, name)                                                         \
    CHECKED_FIELD(owner, member, member[0], struct name, name##_schema, SHAPE_POINTER)
#define ARRAY_FIELD(owner, member, name)                                                           \
    CHECKED_FIELD(owner, member, member.items[0], struct name, name##_schema, SHAPE_ARRAY)
#define MAP_FIELD(owner, member, name)                                                             \
    CHECKED_FIELD(owner, member, member.items[0], struct name, name##_schema, SHAPE_MAP)
#define PROPERTY(...) .property = (&(const struct property){.label = __VA_ARGS__})

/* The members of a schema. */
#define STRUCT_SCHEMA(type, rows)                                                                  \
    .kind = SCHEMA_STRUCT, .size = sizeof(struct type), .fields = (rows), .count = COUNT(rows)
#define KEYWORD_SCHEMA(names)                                                                      \
    .kind = SCHEMA_KEYWORD, .size = sizeof(unsigned), .keywords = (names), .count = COUNT(names)
#define TAGGED_BY(type, member) .tagged = true, .tag_offset = offsetof(struct type, member)

#define schema_each(row, schema)                                                                   \
    for (const struct field *(row) = (schema)->fields; (row) < (schema)->fields + (schema)->count; \
         (row)++)

/* Type-checked forms of the functions below, such as COPY(arena, gpu, &gpu). */
#define POINTER_TO(name, pointer) ((const struct name *){pointer})
#define COPY(arena, name, value)                                                                   \
    ((struct name *)schema_copy(arena, &name##_schema, POINTER_TO(name, value)))
#define EQUAL(name, a, b) schema_equal(&name##_schema, POINTER_TO(name, a), POINTER_TO(name, b))
#define KEYWORD(name, value) keyword_text(&name##_schema, (enum name){value})
#define KEYWORD_FIND(name, text) ((enum name)keyword_find(&name##_schema, text))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A deep copy. Members that have no row are copied as they are. NULL gives NULL. */
void *schema_copy(struct arena *arena, const struct schema *schema, const void *value);

/* Compares the members that have a row. NULL equals only NULL. */
bool schema_equal(const struct schema *schema, const void *a, const void *b);

/* As JSON text. NULL gives null. */
const char *schema_print(struct arena *arena, const struct schema *schema, const void *value);

/* These take the struct that holds the field. */
bool field_equal(const struct field *field, const void *owner_a, const void *owner_b);
const char *field_print(struct arena *arena, const struct field *field, const void *owner);
bool field_is_known(const struct field *field, const void *owner);
void field_forget(const struct field *field, void *owner);
void *field_address(const struct field *field, const void *owner);

/* The values in a field of any shape: none, one or several, each of the field's schema. */
struct any_array field_values(const struct field *field, const void *owner);

/* The tag that holds inside `value`, and whether a field exists under it. Under 0, all do. */
unsigned schema_tag(const struct schema *schema, const void *value, unsigned inherited);
bool field_exists(const struct field *field, unsigned tag);

/* NULL for unknown; and 0 for a text that is not exactly one of the keywords. */
const char *keyword_text(const struct schema *schema, unsigned value);
unsigned keyword_find(const struct schema *schema, const char *text);
