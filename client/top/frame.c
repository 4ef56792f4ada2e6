#include "client/top/frame.h"

#include <stdio.h>
#include <string.h>

void frame_new_line(struct frame *frame)
{
    array_add(frame->arena, &frame->lines);
}

size_t frame_columns_left(const struct frame *frame)
{
    return frame->columns - frame->lines.items[frame->lines.count - 1].width;
}

static const char *printable_within(struct arena *arena, const char *text, size_t columns)
{
    const char *safe = arena_adopt(arena, text_to_printable(text));
    if (text_width(safe) <= columns)
        return safe;
    return columns ? arena_printf(arena, "%.*s…", (int)text_fit(safe, columns - 1), safe) : "";
}

void frame_add(struct frame *frame, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_adopt(frame->arena, xvasprintf(format, arguments));
    va_end(arguments);

    text = printable_within(frame->arena, text, frame_columns_left(frame));
    struct line *line = &frame->lines.items[frame->lines.count - 1];
    *array_add(frame->arena, &line->spans) = (struct span){style, text};
    line->width += text_width(text);
}

static void add_spaces(struct frame *frame, size_t count)
{
    size_t left = frame_columns_left(frame);
    frame_add(frame, PLAIN, "%*s", (int)(count < left ? count : left), "");
}

void frame_add_cell(struct frame *frame, enum style style, size_t width, const char *text)
{
    text = printable_within(frame->arena, text ? text : "-", width);
    frame_add(frame, style, "%s", text);
    add_spaces(frame, width - text_width(text) + 1);
}

void frame_add_right(struct frame *frame, enum style style, size_t width, const char *text)
{
    text = printable_within(frame->arena, text ? text : "-", width);
    add_spaces(frame, width - text_width(text));
    frame_add(frame, style, "%s", text);
    add_spaces(frame, 1);
}

size_t frame_add_wrapped(struct frame *frame, enum style style, const char *text, size_t indent,
                         size_t more_lines)
{
    text = arena_adopt(frame->arena, text_to_printable(text));
    size_t taken = 0;
    for (; taken < more_lines && frame->columns > 2 * indent &&
           text_width(text) > frame_columns_left(frame);
         taken++) {
        size_t fitting = text_fit(text, frame_columns_left(frame));
        size_t length = fitting;
        while (length && text[length] != ' ')
            length--;
        if (!length && taken) /* a word that is longer than a line */
            length = fitting;
        frame_add(frame, style, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
        frame_new_line(frame);
        add_spaces(frame, indent);
    }
    frame_add(frame, style, "%s", text);
    return taken;
}

static bool is_blank(const struct span *span)
{
    return !span->text[strspn(span->text, " ")];
}

void frame_print(const struct frame *frame)
{
    array_each (line, frame->lines) {
        size_t count = line->spans.count;
        while (count && is_blank(&line->spans.items[count - 1]))
            count--;
        for (size_t i = 0; i < count; i++)
            print_text(line->spans.items[i].style, "%s", line->spans.items[i].text);
        putchar('\n');
    }
}
