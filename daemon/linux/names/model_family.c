#include "daemon/linux/names/model_name.h"

#include "base/array.h"
#include "base/text.h"

#include <string.h>

#define DIGITS "0123456789"
#define SHORTEST_NUMBER 3 /* the 7 of "R7" is not a model's number */

/* "Radeon HD 6970M" has the series "Radeon HD ", the number "6970", and is mobile. */
struct model {
    const char *series, *number;
    bool mobile;
};
struct models ARRAY_OF(struct model);

const char *model_number(const char *text)
{
    while (*(text += strcspn(text, DIGITS)) && strspn(text, DIGITS) < SHORTEST_NUMBER)
        text += strspn(text, DIGITS);
    return text;
}

/* A list leaves out the words that a model shares with the one before it. */
static struct models parse_models(struct arena *arena, const char *list)
{
    struct models models = {0};
    char *rest = arena_text(arena, list);
    for (char *item; (item = strsep(&rest, "/"));) {
        item = text_trim(item);
        const char *number = model_number(item);
        if (!*number)
            continue;
        int digits = (int)strspn(number, DIGITS);
        struct model model = {arena_printf(arena, "%.*s", (int)(number - item), item),
                              arena_printf(arena, "%.*s", digits, number), number[digits] == 'M'};
        if (models.count && !*model.series)
            model.series = models.items[models.count - 1].series;
        *array_add(arena, &models) = model;
    }
    return models;
}

static bool is_same_series(const struct model *first, const struct model *other)
{
    size_t length = strlen(first->series);
    size_t other_length = strlen(other->series);
    return other_length <= length &&
           text_equal(first->series + length - other_length, other->series);
}

/* Rounding a number of any other series would invent a product, such as an "Arc 100 Series". */
static bool has_families(const char *series)
{
    static const char *const known[] = {"Radeon RX ", "Radeon HD ", "Mobility Radeon HD "};
    return text_index(series, known, COUNT(known)) >= 0;
}

/* The distinct numbers that remain when all but the first `kept` digits are made zero. */
static struct texts round_numbers(struct arena *arena, struct models models, size_t kept)
{
    bool mobile = true;
    array_each (model, models)
        mobile &= model->mobile;
    struct texts rounded = {0};
    array_each (model, models) {
        char *number = arena_printf(arena, "%s%s", model->number, mobile ? "M" : "");
        for (size_t i = kept; i < strlen(model->number); i++)
            number[i] = '0';
        if (!texts_contain(rounded, number))
            *array_add(arena, &rounded) = number;
    }
    return rounded;
}

const char *model_family(struct arena *arena, const char *list)
{
    struct models models = parse_models(arena, list);
    if (models.count < 2 || !has_families(models.items[0].series))
        return NULL;
    const struct model *first = &models.items[0];
    array_each (model, models)
        if (!is_same_series(first, model))
            return NULL;

    for (size_t kept = strlen(first->number); kept > 0; kept--) {
        struct texts numbers = round_numbers(arena, models, kept);
        if (numbers.count == 1)
            return arena_printf(arena, "%s%s Series", first->series, numbers.items[0]);
        if (numbers.count == 2 && kept == 1 && models.count > 2)
            return arena_printf(arena, "%s%s/%s", first->series, numbers.items[0],
                                numbers.items[1]);
    }
    return NULL;
}
