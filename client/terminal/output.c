#include "client/terminal/output.h"

#include "base/buffer.h"
#include "client/terminal/fail.h"
#include "client/terminal/format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_WIDTH 80
#define LEAST_WIDTH 40
#define MOST_WIDTH 1000

static bool uses_colour(void)
{
    static int answer = -1;
    if (answer < 0) {
        answer = !text_from_environment("NO_COLOR", NULL) && !text_equal(getenv("TERM"), "dumb") &&
                 isatty(STDOUT_FILENO);
    }
    return answer;
}

void print_styled(enum style style, char *text, const char *ending)
{
    static const int codes[] = {
        [BOLD] = 1, [DIM] = 2, [RED] = 31, [GREEN] = 32, [YELLOW] = 33, [CYAN] = 36,
    };
    char *safe = text_to_printable(text);
    if (style != PLAIN && *safe && uses_colour())
        printf("\033[%dm%s\033[0m", codes[style], safe);
    else
        fputs(safe, stdout);
    fputs(ending, stdout);
    free(safe);
    free(text);
}

size_t text_line_length(const char *text, size_t columns)
{
    size_t length = text_fit(text, columns);
    while (length && text[length] && text[length] != ' ')
        length--;
    return length ? length : strcspn(text, " ");
}

void print_wrapped(enum style style, size_t column, const char *text)
{
    size_t width = output_width();
    char *safe = text_to_printable(text);
    const char *rest = text_trim(safe);
    do {
        size_t length = text_line_length(rest, width > column ? width - column : 0);
        print_line(style, "%.*s", (int)length, rest);
        rest += length + strspn(rest + length, " ");
        if (*rest)
            printf("%*s", (int)column, "");
    } while (*rest);
    free(safe);
}

/* A byte that is not UTF-8 counts as one character. */
static size_t text_next(const char *text, uint32_t *character)
{
    size_t length = text_decode(text, character);
    if (!length)
        *character = '?';
    return length ? length : 1;
}

/* cJSON escapes only what JSON demands, which leaves DEL, C1 controls and direction marks. */
char *json_print_escaped(const cJSON *value)
{
    char *text = json_print(value);
    struct buffer escaped = {0};
    const char *copied = text;
    for (const char *at = text; *at;) {
        uint32_t character;
        size_t length = text_next(at, &character);
        if (text_is_control(character)) {
            buffer_printf(&escaped, "%.*s\\u%04x", (int)(at - copied), copied, (unsigned)character);
            copied = at + length;
        }
        at += length;
    }
    if (copied == text)
        return text;
    buffer_add_text(&escaped, copied);
    free(text);
    return buffer_finish(&escaped);
}

void print_json(const cJSON *value)
{
    char *text = json_print_escaped(value);
    puts(text);
    free(text);
}

void print_json_and_free(cJSON *json)
{
    print_json(json);
    cJSON_Delete(json);
}

void output_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    if (errno == EPIPE)
        quit(EXIT_YES);
    fail(EXIT_NO, "cannot write the output: %s", strerror(errno));
}

int output_pipe(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) < 0)
        return -1;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? STDOUT_FILENO : -1;
}

size_t output_width(void)
{
    struct winsize window;
    long width = strtol(text_from_environment("COLUMNS", ""), NULL, 10);
    if (width <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
        width = window.ws_col;
    if (width <= 0)
        return USUAL_WIDTH;
    return width < LEAST_WIDTH ? LEAST_WIDTH : width > MOST_WIDTH ? MOST_WIDTH : (size_t)width;
}

/* wcwidth would need a locale, which costs more to load than the rest of a run. */
static size_t character_width(uint32_t character)
{
    static const struct {
        uint32_t first, last;
        size_t width;
    } ranges[] = {
        {0x0300, 0x036f, 0},   {0x1100, 0x115f, 2},   {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},   {0xff01, 0xff60, 2},
        {0x1f300, 0x1f64f, 2}, {0x1f680, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < COUNT(ranges) && character >= ranges[i].first; i++)
        if (character <= ranges[i].last)
            return ranges[i].width;
    return 1;
}

void print_title(const char *name, const char *id)
{
    print_text(BOLD, "%s", name ? name : id);
    print_line(PLAIN, "  %s", id);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (uint32_t character; *text; width += character_width(character))
        text += text_next(text, &character);
    return width;
}

size_t text_fit(const char *text, size_t columns)
{
    size_t length = 0;
    while (text[length]) {
        uint32_t character;
        size_t step = text_next(text + length, &character);
        if (character_width(character) > columns)
            break;
        columns -= character_width(character);
        length += step;
    }
    return length;
}

void print_formatted(const char *template, const cJSON *item)
{
    char *line = format_expand(template, item);
    puts(line);
    free(line);
}
