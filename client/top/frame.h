/* One screenful of styled text, before it is drawn or printed. */
#pragma once

#include "base/array.h"
#include "client/terminal/output.h"

struct span {
    enum style style;
    const char *text; /* printable UTF-8 */
};

struct line {
    struct ARRAY_OF(struct span) spans;
    size_t width;
};

struct frame {
    struct arena *arena;
    size_t columns; /* text past them is cut off */
    struct ARRAY_OF(struct line) lines;
};

/* These add to the last line. A cell is padded or cut to its width, and a space follows it. */
void frame_new_line(struct frame *frame);
PRINTF(3, 4) void frame_add(struct frame *frame, enum style style, const char *format, ...);
void frame_add_cell(struct frame *frame, enum style style, size_t width, const char *text);
void frame_add_right(struct frame *frame, enum style style, size_t width, const char *text);

/* Goes on, after `indent` spaces, on up to `more_lines` new lines. Gives how many it took. */
size_t frame_add_wrapped(struct frame *frame, enum style style, const char *text, size_t indent,
                         size_t more_lines);

size_t frame_columns_left(const struct frame *frame);

/* To standard output. */
void frame_print(const struct frame *frame);
