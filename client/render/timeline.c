#include "client/render/timeline.h"

#include "base/buffer.h"
#include "client/render/overview.h"
#include "client/terminal/output.h"
#include "client/terminal/units.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INDENT 2
#define KEEPERS_SHOWN 3
#define LEAST_HOURS 0.01
#define LEAST_WATT_HOURS 0.01

static const struct {
    enum slice slice;
    enum style style;
    const char *glyph, *meaning;
    enum tristate on_server;
} legend[] = {
    {SLICE_ACTIVE, GREEN, "█", "active", NO},
    {SLICE_AWAKE, YELLOW, "▄", "awake", NO},
    {SLICE_BRIEFLY_AWAKE, YELLOW, "▁", "briefly awake", NO},
    {SLICE_ASLEEP, DIM, "·", "asleep", NO},
    {SLICE_BUSY, GREEN, "█", "busy", YES},
    {SLICE_BRIEFLY_BUSY, GREEN, "▁", "briefly busy", YES},
    {SLICE_IDLE, DIM, "·", "idle", YES},
    {SLICE_UNOBSERVED, PLAIN, " ", "blank: unobserved", UNKNOWN},
};

size_t timeline_width(void)
{
    return output_width() - INDENT - 2;
}

static void print_slices(const char *slices)
{
    print_text(DIM, "%*s│", INDENT - 1, "");
    for (const char *slice = slices; *slice; slice++)
        for (size_t i = 0; i < COUNT(legend); i++)
            if (*slice == (char)legend[i].slice)
                print_text(legend[i].style, "%s", legend[i].glyph);
    print_line(DIM, "│");
}

/* Never rounds to 0% or 100%. */
static void add_share(struct buffer *text, const char *words, int64_t part, int64_t whole)
{
    double percent = 100 * (double)part / (double)whole;
    if (percent > 0 && percent < 1)
        buffer_printf(text, "%s <1%%", words);
    else
        buffer_printf(text, "%s %.0f%%", words, percent > 99 && percent < 100 ? 99 : percent);
}

static void print_sentence(struct buffer *text)
{
    buffer_add_text(text, ".");
    printf("%*s", INDENT, "");
    print_wrapped(PLAIN, INDENT, text->data);
    buffer_free(text);
}

static void print_shares(const struct timeline_row *row)
{
    struct buffer text = {0};
    add_share(&text, "Active", row->active_ms, row->observed_ms);
    add_share(&text, " and awake", row->awake_ms, row->observed_ms);
    buffer_printf(&text, " of %s", human_duration(row->observed_ms).text);
    if (number_or(row->busy_ms, 0) > 0)
        buffer_printf(&text, ", busy for %s", human_duration((int64_t)row->busy_ms.value).text);
    if (row->on_battery_ms) {
        add_share(&text, "; on battery, awake", row->awake_on_battery_ms, row->on_battery_ms);
        buffer_printf(&text, " of %s", human_duration(row->on_battery_ms).text);
    }
    print_sentence(&text);
}

static void print_wakes(const struct timeline_row *row)
{
    struct buffer text = {0};
    buffer_printf(&text, "Woken %" PRId64 " time%s", row->wakes, row->wakes == 1 ? "" : "s");
    array_each (waker, row->woken_by) {
        if (waker->amount == row->wakes)
            buffer_printf(&text, " by %s", waker->name);
        else
            buffer_printf(&text, ",%s %s (%" PRId64 ")",
                          waker == row->woken_by.items ? " most by" : "", waker->name,
                          waker->amount);
    }
    print_sentence(&text);
}

/* A name that is a reason's code, in words. */
static const char *cause_words(const char *name)
{
    static const char *const words[REASON_UNKNOWN + 1] = {
        [REASON_MUX] = "the mux",
        [REASON_DISPLAY] = "a display",
        [REASON_PROCESS] = "other programs",
        [REASON_POLLING] = "other programs' polling",
        [REASON_SERVICE] = "a service",
        [REASON_ENVIRONMENT] = "the session's variables",
        [REASON_SIBLING] = "its audio or USB function",
        [REASON_SETTING] = "a power setting",
        [REASON_NO_DRIVER] = "the lack of a driver",
        [REASON_UNSUPPORTED] = "the lack of power management",
        [REASON_FIRMWARE] = "the firmware",
        [REASON_SETTLING] = "brief uses",
        [REASON_UNKNOWN] = "unknown causes",
    };
    const char *found = words[KEYWORD_FIND(reason_code, name)];
    return found ? found : name;
}

/* Of a GPU that never slept, only a program or a display is worth a line. */
static bool has_keepers_to_show(const struct timeline_row *row)
{
    array_each (keeper, row->kept_awake_by)
        if (row->awake_ms < row->observed_ms || !KEYWORD_FIND(reason_code, keeper->name))
            return true;
    return false;
}

static void print_keepers(struct blames keepers)
{
    struct buffer text = {0};
    for (size_t i = 0; i < keepers.count && i < KEEPERS_SHOWN; i++) {
        const struct blame *keeper = &keepers.items[i];
        double watt_hours = number_or(keeper->watt_hours, 0);
        buffer_printf(&text, "%s %s (%s", i ? "," : "Kept awake by", cause_words(keeper->name),
                      human_duration(keeper->amount).text);
        if (watt_hours >= LEAST_WATT_HOURS)
            buffer_printf(&text, ", %.*f Wh", watt_hours < 1 ? 2 : 1, watt_hours);
        else if (watt_hours > 0)
            buffer_printf(&text, ", <%g Wh", LEAST_WATT_HOURS);
        buffer_add_text(&text, ")");
    }
    if (keepers.count > KEEPERS_SHOWN)
        buffer_printf(&text, " and %zu more", keepers.count - KEEPERS_SHOWN);
    print_sentence(&text);
}

static void print_drain(const struct timeline_row *row)
{
    struct buffer text = {0};
    buffer_add_text(&text, "On battery, the machine drew");
    if (row->battery_watts_awake.known)
        buffer_printf(&text, " %.1f W with it awake%s", row->battery_watts_awake.value,
                      row->battery_watts_asleep.known ? " and" : "");
    if (row->battery_watts_asleep.known)
        buffer_printf(&text, " %.1f W with it asleep", row->battery_watts_asleep.value);
    print_sentence(&text);
}

/* A GPU that is always active cannot sleep, so its holders and its drain are left out. */
static void print_account(const struct timeline_row *row)
{
    if (row->active_ms == row->observed_ms && !row->battery_watts_asleep.known)
        return;
    if (has_keepers_to_show(row))
        print_keepers(row->kept_awake_by);
    if (row->battery_watts_awake.known || row->battery_watts_asleep.known)
        print_drain(row);
}

static void print_row(const struct timeline_row *row)
{
    print_title(row->name, row->id);
    print_slices(row->slices);
    if (row->observed_ms)
        print_shares(row);
    if (row->wakes)
        print_wakes(row);
    print_account(row);
    putchar('\n');
}

static void print_users(const char *words, struct blames users)
{
    struct buffer text = {0};
    array_each (user, users) {
        double hours = (double)user->amount / (double)HOUR_MS;
        buffer_printf(&text, "%s %s %s%.*f", user == users.items ? words : ",",
                      user->name ? user->name : "others", hours < LEAST_HOURS ? "<" : "",
                      hours < 1 ? 2 : 1, hours < LEAST_HOURS ? LEAST_HOURS : hours);
    }
    if (users.count)
        print_sentence(&text);
}

static void print_server_row(const struct timeline_row *row)
{
    struct buffer text = {0};
    print_title(row->name, row->id);
    if (row->busy_slices)
        print_slices(row->busy_slices);
    if (row->busy_ms.known && row->observed_ms) {
        add_share(&text, "Busy", (int64_t)row->busy_ms.value, row->observed_ms);
        buffer_printf(&text, " of %s", human_duration(row->observed_ms).text);
    } else {
        buffer_add_text(&text, "Its jobs could not be seen");
    }
    print_sentence(&text);
    print_users("GPU-hours:", row->used_by);
    putchar('\n');
}

static int by_largest(const void *a, const void *b)
{
    int64_t more = ((const struct blame *)b)->amount - ((const struct blame *)a)->amount;
    return (more > 0) - (more < 0);
}

static void print_total(struct timeline_rows rows)
{
    struct arena arena = {0};
    struct blames total = {0};
    size_t used_count = 0;
    array_each (row, rows) {
        used_count += row->used_by.count > 0;
        array_each (user, row->used_by) {
            const char *name = user->name ? user->name : "others";
            struct blame *sum = array_find(total, name, name);
            sum = sum ? sum : array_add(&arena, &total);
            sum->name = name;
            sum->amount += user->amount;
        }
    }
    if (used_count > 1 && total.count) {
        qsort(total.items, total.count, sizeof *total.items, by_largest);
        print_users("GPU-hours on all cards:", total);
        putchar('\n');
    }
    arena_free(&arena);
}

void timeline_print(const struct timeline *timeline)
{
    if (!timeline->gpus.count) {
        puts("No GPU in that time.");
        return;
    }
    bool is_server = timeline->machine == MACHINE_SERVER;
    array_each (row, timeline->gpus)
        if (kind_is_discrete(row->kind))
            (is_server ? print_server_row : print_row)(row);
    array_each (row, timeline->gpus)
        if (!kind_is_discrete(row->kind) && !is_server)
            print_row(row);
    if (is_server)
        print_total(timeline->gpus);
    struct label from = human_local_time(timeline->from);
    print_line(DIM, "%*s%s%*s", INDENT - 1, "", from.text,
               (int)(timeline_width() + 2 - strlen(from.text)),
               human_local_time(timeline->to).text);
    for (size_t i = 0; i < COUNT(legend); i++) {
        if (legend[i].on_server == tristate_of(!is_server))
            continue;
        print_text(legend[i].style, "  %s", legend[i].glyph);
        print_text(DIM, " %s", legend[i].meaning);
    }
    putchar('\n');
    overview_print_warnings(&(struct state){.replay = timeline->replay});
}
