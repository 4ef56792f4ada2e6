#include "daemon/darwin/source.h"

#include "daemon/capture/snapshot.h"
#include "daemon/darwin/keys.h"

#include <stdlib.h>
#include <string.h>

/* Places in an EDID, in hexadecimal digits. */
#define EDID_DIGITS 256
#define EDID_SERIAL_AT 24
#define EDID_SERIAL_DIGITS 12 /* with the week and year in which it was made */
#define FIRST_DESCRIPTOR_AT 108
#define DESCRIPTOR_DIGITS 36
#define TAG_DIGITS 10
#define CHECKSUM_DIGITS 2

#define NO_ANSWER "false"

/* These names are part of a bug report's format. */
static const char *const topics[] = {
    [MAC_ENTRIES] = "registry entries",        [MAC_POWER_SOURCE] = "power source",
    [MAC_ENERGY_SETTINGS] = "energy settings", [MAC_SYSTEM_BUILD] = "system build",
    [MAC_MEMORY_SIZE] = "memory size",         [MAC_VARIABLE] = "variable",
    [MAC_FILE_STAMP] = "file stamp",
};

/* Any text but the name may be a serial number, and so may anything in a further block. */
static void blank_edid(char *hex)
{
    if (strlen(hex) < EDID_DIGITS) {
        *hex = '\0';
        return;
    }
    hex[EDID_DIGITS] = '\0';
    memset(hex + EDID_SERIAL_AT, '0', EDID_SERIAL_DIGITS);
    memset(hex + EDID_DIGITS - CHECKSUM_DIGITS, '0', CHECKSUM_DIGITS);
    for (size_t at = FIRST_DESCRIPTOR_AT; at + DESCRIPTOR_DIGITS < EDID_DIGITS;
         at += DESCRIPTOR_DIGITS)
        if (text_starts_with(hex + at, "000000") && !text_starts_with(hex + at, "000000fc"))
            memset(hex + at + TAG_DIGITS, '0', DESCRIPTOR_DIGITS - TAG_DIGITS);
}

/* The mux lists every user's pids, but a scan asks only whether there are any. */
static void blank_private_parts(cJSON *value)
{
    char *edid = cJSON_GetStringValue(json_get(json_get(value, KEY_EDID), DATA_HEX));
    if (edid)
        blank_edid(edid);
    json_each (task, json_get(value, KEY_TASK_LIST))
        cJSON_SetNumberHelper(task, 0);
    for (cJSON *member = json_first(value), *next; member; member = next) {
        next = member->next;
        if (text_contains(member->string, "serial") || text_contains(member->string, "pid"))
            cJSON_Delete(cJSON_DetachItemViaPointer(value, member));
        else
            blank_private_parts(member);
    }
}

cJSON *mac_ask(mac_source *source, struct mac_question question)
{
    const char *topic = topics[question.topic];
    const char *const *kept = snapshot_recall(topic, question.subject, &json_schema);
    if (kept)
        return text_equal(*kept, NO_ANSWER) ? NULL : json_parse(*kept, strlen(*kept), NULL);
    cJSON *answer = source ? source(question) : NULL;
    if (snapshot_in_use()) {
        blank_private_parts(answer);
        char *text = answer ? json_print(answer) : xstrdup(NO_ANSWER);
        snapshot_keep(topic, question.subject, &json_schema, (const void *)&text);
        free(text);
    }
    return answer;
}
