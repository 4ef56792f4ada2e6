#include "daemon/history/plain_json.h"

#include "base/json.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char event[] =
    "{\"seq\":1790000000000, \"type\": \"sleep\",\"cause\":null,\"replay\":true,\"to\":{},"
    "\"held_by\":[{\"pid\":0,\"name\":\"a b\",\"own\":false},[]]}";

/* Returns whether it was taken. */
static bool assert_agrees_with_json_parse(const char *text)
{
    static struct plain_json memory;
    const cJSON *plain = plain_json_parse(&memory, text, strlen(text));
    if (!plain)
        return false;
    cJSON *strict = json_parse(text, strlen(text), NULL);
    char *printed[] = {json_print(plain), json_print(strict)};
    assert_string_equal(printed[0], printed[1]);
    free(printed[0]);
    free(printed[1]);
    cJSON_Delete(strict);
    return true;
}

static void whatever_one_damaged_byte_leaves_is_read_alike_or_not_at_all(void **unused)
{
    (void)unused;
    assert_true(assert_agrees_with_json_parse(event));
    for (size_t at = 0; at < strlen(event); at++) {
        char text[sizeof event];
        memcpy(text, event, sizeof event);
        for (int byte = 0; byte < 256; byte++) {
            text[at] = (char)byte;
            assert_agrees_with_json_parse(text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_one_damaged_byte_leaves_is_read_alike_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
