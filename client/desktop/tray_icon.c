/* Each icon is a chip in a colour of its own, with a white symbol of its own. */
#include "client/desktop/tray_icon.h"

#define GRID 64.0 /* the width and height of the drawings below */
#define SAMPLES 4 /* across and down each pixel */

enum stroke_kind { NO_STROKE, LINE, BOX };
enum ink { CLEAR, CHIP, SYMBOL };

/* All points within `radius` of a line or a box from (x0, y0) to (x1, y1). */
struct stroke {
    enum stroke_kind kind;
    enum ink ink;
    double x0, y0, x1, y1, radius;
};

/* clang-format off */
#define DISC(ink, x, y, radius) {BOX, ink, x, y, x, y, radius}

/* Straight edges are at multiples of 4, which are sharp at 16 pixels. */
static const struct stroke chip[] = {
    {BOX, CHIP, 10, 10, 54, 54, 6},
    {BOX, CHIP, 12, 0, 20, 64, 0}, {BOX, CHIP, 28, 0, 36, 64, 0}, {BOX, CHIP, 44, 0, 52, 64, 0},
    {BOX, CHIP, 0, 12, 64, 20, 0}, {BOX, CHIP, 0, 28, 64, 36, 0}, {BOX, CHIP, 0, 44, 64, 52, 0},
    {0},
};

static const struct drawing {
    const char *words;
    uint32_t colour;
    struct stroke symbol[6];
} drawings[] = {
    [SIGN_OFF] = {"No second GPU is on", 0x6f7782, { /* the power symbol */
        DISC(SYMBOL, 32, 34, 18), DISC(CHIP, 32, 34, 12), {BOX, CHIP, 24, 12, 40, 30, 0},
        {LINE, SYMBOL, 32, 14, 32, 31, 3.5}}},
    [SIGN_ASLEEP] = {"The GPU is asleep", 0x2a9d55, { /* a moon */
        DISC(SYMBOL, 32, 32, 19), DISC(CHIP, 42, 24, 15)}},
    [SIGN_UNKNOWN] = {"The GPU's state is unknown", 0x8b6fb8, { /* a question mark */
        DISC(SYMBOL, 32, 23, 13), DISC(CHIP, 32, 23, 6), {BOX, CHIP, 16, 24, 32, 38, 0},
        {LINE, SYMBOL, 32, 33, 32, 37, 3.5}, DISC(SYMBOL, 32, 49, 4.5)}},
    [SIGN_AWAKE] = {"The GPU is awake", 0xe07b00, { /* a bolt */
        {LINE, SYMBOL, 37, 13, 22, 33, 4}, {LINE, SYMBOL, 22, 33, 42, 31, 4},
        {LINE, SYMBOL, 42, 31, 27, 51, 4}}},
    [SIGN_DISPLAY] = {"The GPU drives a display", 0x2f7de1, { /* a screen */
        {BOX, SYMBOL, 14, 18, 50, 38, 2}, {BOX, SYMBOL, 28, 40, 36, 48, 0},
        {BOX, SYMBOL, 20, 48, 44, 52, 0}}},
    [SIGN_FAILED] = {"A GPU has failed", 0xdc3545, { /* a cross */
        {LINE, SYMBOL, 19, 19, 45, 45, 4.5}, {LINE, SYMBOL, 45, 19, 19, 45, 4.5}}},
};
/* clang-format on */

static bool covers(const struct stroke *stroke, double x, double y)
{
    double nearest_x = CLAMP(x, stroke->x0, stroke->x1);
    double nearest_y = CLAMP(y, stroke->y0, stroke->y1);
    if (stroke->kind == LINE) {
        double width = stroke->x1 - stroke->x0, height = stroke->y1 - stroke->y0;
        double along = ((x - stroke->x0) * width + (y - stroke->y0) * height) /
                       (width * width + height * height);
        along = CLAMP(along, 0, 1);
        nearest_x = stroke->x0 + along * width;
        nearest_y = stroke->y0 + along * height;
    }
    return (x - nearest_x) * (x - nearest_x) + (y - nearest_y) * (y - nearest_y) <=
           stroke->radius * stroke->radius;
}

static enum ink ink_at(const struct stroke *strokes, double x, double y, enum ink ink)
{
    for (const struct stroke *stroke = strokes; stroke->kind; stroke++)
        if (stroke->ink != ink && covers(stroke, x, y))
            ink = stroke->ink;
    return ink;
}

/* Its alpha is not multiplied into its colour. */
static void draw_pixel(const struct drawing *drawing, int size, int column, int row, uint8_t *argb)
{
    unsigned counts[SYMBOL + 1] = {0};
    for (int down = 0; down < SAMPLES; down++) {
        for (int across = 0; across < SAMPLES; across++) {
            double x = (column + (across + 0.5) / SAMPLES) * GRID / size;
            double y = (row + (down + 0.5) / SAMPLES) * GRID / size;
            counts[ink_at(drawing->symbol, x, y, ink_at(chip, x, y, CLEAR))]++;
        }
    }
    unsigned inked = counts[CHIP] + counts[SYMBOL];
    argb[0] = (uint8_t)(UINT8_MAX * inked / (SAMPLES * SAMPLES));
    for (int i = 1; i < 4; i++) {
        unsigned level = drawing->colour >> 8 * (3 - i) & UINT8_MAX;
        argb[i] = (uint8_t)(inked ? level + (UINT8_MAX - level) * counts[SYMBOL] / inked : level);
    }
}

GVariant *tray_icon_draw(enum sign sign)
{
    static const int sizes[] = {16, 22, 32, 48};
    GVariantBuilder pixmaps = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(iiay)"));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        int size = sizes[i];
        size_t length = 4 * (size_t)size * (size_t)size;
        g_autofree uint8_t *pixels = g_malloc(length);
        uint8_t *argb = pixels;
        for (int row = 0; row < size; row++)
            for (int column = 0; column < size; column++, argb += 4)
                draw_pixel(&drawings[sign], size, column, row, argb);
        g_variant_builder_add(&pixmaps, "(ii@ay)", size, size,
                              g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, pixels, length, 1));
    }
    return g_variant_builder_end(&pixmaps);
}

const char *tray_icon_words(enum sign sign)
{
    return drawings[sign].words;
}
