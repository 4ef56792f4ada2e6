/*
 * Parses a short JSON object of plain ASCII without allocating, several times faster than cJSON
 * does. Nearly every stored event is one, and a timeline reads 200,000 of them.
 */
#pragma once

#include <cJSON.h>
#include <stddef.h>

struct plain_json {
    cJSON nodes[64];
    char text[1024];
};

/*
 * `text` ends with a NUL. The result lives in `memory`, and can only be read. NULL leaves the text
 * to json_parse: it is malformed, very short or too large, or has an escape, a fraction or a
 * character that is not printable ASCII.
 */
const cJSON *plain_json_parse(struct plain_json *memory, const char *text, size_t length);
