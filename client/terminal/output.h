/* Standard output: colour only on a terminal, and text from outside never as a control sequence. */
#pragma once

#include "protocol/codec.h"

enum style { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN };

/* Like printf, but control characters are replaced, newlines too. print_line ends the line. */
#define print_text(style, ...) print_styled(style, xasprintf(__VA_ARGS__), "")
#define print_line(style, ...) print_styled(style, xasprintf(__VA_ARGS__), "\n")
void print_styled(enum style style, char *text, const char *ending); /* frees `text` */

/* The heading over what is printed about one device. `name` may be NULL. */
void print_title(const char *name, const char *id);

/* Wraps at spaces to fit output_width. The cursor is at `column`, and each line starts there. */
void print_wrapped(enum style style, size_t column, const char *text);

/* With every control character escaped, not only those that JSON requires. The caller frees it. */
char *json_print_escaped(const cJSON *value);

/* One line. NULL prints as null. */
void print_json(const cJSON *value);
void print_json_and_free(cJSON *json);
#define PRINT_JSON(name, value) print_json_and_free(ENCODE(name, value))

/* Quits quietly if the reader has closed the pipe, and fails if the output cannot be written. */
void output_flush(void);

/* Standard output's descriptor if it is a pipe or a socket; else -1. */
int output_pipe(void);

/* $COLUMNS, else the terminal's width, else 80. */
size_t output_width(void);

/* The columns that printable UTF-8 takes, and how many of its bytes fit in so many columns. */
size_t text_width(const char *text);
size_t text_fit(const char *text, size_t columns);

/* How many bytes go on a line of so many columns. A word that is too long is left whole. */
size_t text_line_length(const char *text, size_t columns);

/* Prints a template of --format, filled in from `item`, as one line. */
void print_formatted(const char *template, const cJSON *item);
