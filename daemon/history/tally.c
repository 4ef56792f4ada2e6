#include "daemon/history/tally.h"

#include <stdlib.h>
#include <string.h>

#define SEARCHED_ENTRIES 8 /* there are seldom more programs than this */

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct blame *)a)->name, ((const struct blame *)b)->name);
}

static int by_largest(const void *a, const void *b)
{
    int64_t more = ((const struct blame *)b)->amount - ((const struct blame *)a)->amount;
    return more ? (more > 0) - (more < 0) : by_name(a, b);
}

static void add_to(struct blame *sum, const struct blame *more)
{
    sum->amount += more->amount;
    sum->on_battery_ms += more->on_battery_ms;
}

struct blames tally_rank(struct tally *tally)
{
    struct blames *entries = &tally->entries;
    if (!entries->count)
        return *entries;
    qsort(entries->items, entries->count, sizeof(struct blame), by_name);
    for (size_t i = 1; i < entries->count; i++) {
        if (by_name(&entries->items[i - 1], &entries->items[i]) == 0) {
            add_to(&entries->items[i], &entries->items[i - 1]);
            entries->items[i - 1].amount = 0;
        }
    }
    array_remove_if(entry, *entries, !entry->amount);
    qsort(entries->items, entries->count, sizeof(struct blame), by_largest);
    tally->merged_count = entries->count;
    return *entries;
}

void tally_add(struct arena *arena, struct tally *tally, struct blame blame)
{
    struct blames *entries = &tally->entries;
    for (size_t i = 0; i < entries->count && i < SEARCHED_ENTRIES; i++) {
        if (by_name(&entries->items[i], &blame) == 0) {
            add_to(&entries->items[i], &blame);
            return;
        }
    }
    *array_add(arena, entries) = blame;
    if (entries->count > 2 * (tally->merged_count + SEARCHED_ENTRIES))
        tally_rank(tally);
}
