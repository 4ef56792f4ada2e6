/* Strings, where NULL means unknown, and where bytes from outside may be anything. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

/* Both are false for NULL. text_contains ignores letter case. */
bool text_starts_with(const char *text, const char *prefix);
bool text_contains(const char *text, const char *part);

/* The index of `text` in `names`, or -1. */
int text_index(const char *text, const char *const *names, size_t count);

/* What follows the last slash, or all of it. NULL gives NULL. */
const char *path_name(const char *path);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* As getenv, unless this thread has been given another `reader`. NULL restores getenv. */
const char *variable_get(const char *name);
void variables_read_with(const char *(*reader)(const char *name));

/* An environment variable's value; `otherwise` if it is unset or empty. */
const char *text_from_environment(const char *name, const char *otherwise);

/* FNV-1a: the same on every run, so it may be stored. It is no defence against anyone. */
uint64_t text_hash(const char *text);

bool text_is_utf8(const char *bytes, size_t length);

/* Reads the character at `text`, and returns its length; 0 at the end, or if it is not UTF-8. */
size_t text_decode(const char *text, uint32_t *character);

/* C0 and C1 controls, line separators, and the marks that reverse the direction of text. */
bool text_is_control(uint32_t character);

/* A copy in which every byte that is not UTF-8 has become U+FFFD. */
NEVER_NULL char *text_to_utf8(const char *text);

/* The same, and with control characters replaced too: one line that a terminal only displays. */
NEVER_NULL char *text_to_printable(const char *text);
