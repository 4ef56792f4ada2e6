#include "tests/daemon/core/story.h"

#include "base/text.h"
#include "tests/base/json_tools.h"

#include <stdlib.h>
#include <string.h>

struct core *core;
static cJSON *machine, *events, *state;
static int64_t now_ms;

static void keep_last_members(cJSON *value)
{
    for (cJSON *member = json_first(value), *next; member; member = next) {
        next = member->next;
        keep_last_members(member);
        for (const cJSON *later = next; later && member && member->string; later = later->next) {
            if (text_equal(later->string, member->string)) {
                cJSON_Delete(cJSON_DetachItemViaPointer(value, member));
                member = NULL;
            }
        }
    }
}

static PRINTF(1, 2) cJSON *parse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';

    cJSON *value = json_parse(text, strlen(text), NULL);
    if (!value)
        fail_msg("not JSON: %s", text);
    free(text);
    keep_last_members(value);
    return value;
}

int story_begin(void **unused)
{
    (void)unused;
    core = core_create(NULL);
    events = cJSON_CreateArray();
    now_ms = 1000000;
    machine = parse("{'report':'scan','runtimes':[{'api':'cuda','name':'CUDA','fingerprint':'a'},"
                    "{'api':'opencl','name':'cl','fingerprint':'a'}]}");
    return 0;
}

int story_end(void **unused)
{
    (void)unused;
    core_destroy(core);
    cJSON_Delete(machine);
    cJSON_Delete(events);
    return 0;
}

static void apply(cJSON *value)
{
    cJSON_Delete(events);
    events = core_apply_json(core, value, ++now_ms);
    cJSON_Delete(value);
}

void machine_has(const char *members)
{
    cJSON *given = parse("{%s}", members);
    json_each (member, given)
        json_set_copy(machine, member->string, member);
    cJSON_Delete(given);
}

void scan(const char *gpus)
{
    json_set(machine, "gpus", parse("[%s]", gpus));
    apply(json_copy(machine));
    json_remove(machine, "holders");
}

void probe(const char *runtime, const char *members)
{
    apply(parse("{'report':'probe','api':'%s','name':'%s','status':'ok',%s}",
                text_equal(runtime, "CUDA") ? "cuda" : "opencl", runtime, members));
}

void fact(const char *text)
{
    apply(parse("%s", text));
}

void pass_time(int64_t ms)
{
    now_ms += ms;
}

int64_t story_now_ms(void)
{
    return now_ms;
}

void restart(void)
{
    struct core *successor = core_restarted(core);
    core_destroy(core);
    core = successor;
    pass_time(60000);
    fact("{'report':'resume','cause':'the daemon was not running'}");
}

static bool matches(const cJSON *actual, const cJSON *wanted)
{
    if (cJSON_IsObject(wanted)) {
        json_each (member, wanted)
            if (!matches(cJSON_GetObjectItemCaseSensitive(actual, member->string), member))
                return false;
        return cJSON_IsObject(actual);
    }
    if (!cJSON_IsArray(wanted))
        return actual && json_equal(actual, wanted);

    const cJSON *item = json_first(actual);
    json_each (wanted_item, wanted) {
        if (!item || !matches(item, wanted_item))
            return false;
        item = item->next;
    }
    return cJSON_IsArray(actual) && !item;
}

static void expect(const cJSON *actual, cJSON *wanted)
{
    char *actual_text = json_print(actual);
    char *wanted_text = json_print(wanted);
    bool matched = matches(actual, wanted);
    if (!matched)
        print_error("wanted %s\n   got %s\n", wanted_text, actual_text);
    free(actual_text);
    free(wanted_text);
    cJSON_Delete(wanted);
    assert_true(matched);
}

static const cJSON *current_state(void)
{
    cJSON_Delete(state);
    return state = core_state_json(core);
}

void expect_state(const char *members)
{
    expect(current_state(), parse("{%s}", members));
}

void expect_gpu(const char *id, const char *members)
{
    expect(json_find(json_get(current_state(), "gpus"), "id", id), parse("{%s}", members));
}

void expect_runtime(const char *name, const char *members)
{
    expect(json_find(json_get(current_state(), "runtimes"), "name", name), parse("{%s}", members));
}

void expect_events(const char *wanted)
{
    expect(events, parse("[%s]", wanted));
}

struct probe_need need_of(const char *runtime)
{
    struct probe_need found = {0};
    for (size_t i = 0; !text_equal(found.name, runtime); i++)
        assert_true(core_probe_need(core, i, &found));
    return found;
}

int main(void)
{
    memory_init();
    return run_account_tests() + run_active_tests() + run_cause_tests() + run_jobs_tests() +
               run_join_tests() + run_probing_tests() !=
           0;
}
