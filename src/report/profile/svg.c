/* Each frame is an <svg> of its own, which clips its name. Widths are in percent, so the graph
 * fills any window, and the script only adds zoom and search. */
#include "report/profile/svg.h"

#include "base/map.h"
#include "base/text.h"
#include "report/profile/writers.h"
#include "table/profile/flame.h"
#include "table/profile/weight.h"

#include <stdlib.h>

enum { COLUMNS = 5000, ROW_HEIGHT = 17, NOTICE_WIDTH = 130 };

/* A narrower frame, in percent, shows no name. */
#define NAMED_WIDTH_MIN 1.5
#define QUOTED(number) #number
#define AS_TEXT(number) QUOTED(number)

/* A frame's colour lies between the two, at a place that its name decides. */
static const struct {
    const char *label;
    Rgb from, to;
} shades[FUNCTION_KIND_COUNT] = {
    [FUNCTION_USER] = {"user", {240, 125, 85}, {250, 210, 95}},
    [FUNCTION_KERNEL] = {"kernel", {115, 170, 230}, {155, 215, 225}},
    [FUNCTION_MARKER] = {"not code", {205, 205, 205}, {220, 220, 220}},
};

static const char style[] = "<style>\n"
                            "text { font: 12px Verdana, sans-serif; fill: #111 }\n"
                            ".heading { font-weight: bold }\n"
                            ".notice { fill: #a30 }\n"
                            ".link { fill: #04c; cursor: pointer }\n"
                            "#frames svg { cursor: pointer }\n"
                            "#frames rect { stroke: #fff; stroke-width: .5 }\n"
                            "#frames svg:hover rect { stroke: #000; stroke-width: 2 }\n"
                            ".narrow text, .hidden { display: none }\n"
                            ".outer { opacity: .55 }\n"
                            ".match rect { fill: #e36be3 }\n"
                            "</style>\n";

#define NAMED_WIDTH_TEXT AS_TEXT(NAMED_WIDTH_MIN)

static const char script[] =
    "<script><![CDATA[\n"
    "const byId = id => document.getElementById(id);\n"
    "const frames = [...byId('frames').children].map(box => {\n"
    "  const [x, y, width] = ['x', 'y', 'width'].map(key => parseFloat(box.getAttribute(key)));\n"
    "  return {box, x, y, width, name: box.querySelector('text').textContent};\n"
    "});\n"
    "const holds = (outer, inner) => {\n"
    "  const middle = inner.x + inner.width / 2;\n"
    "  return outer.y >= inner.y && middle >= outer.x && middle <= outer.x + outer.width;\n"
    "};\n"
    "function zoom(to) {\n"
    "  for (const frame of frames) {\n"
    "    const inner = holds(to, frame), outer = !inner && holds(frame, to);\n"
    "    const width = inner ? 100 * frame.width / to.width : 100;\n"
    "    frame.box.setAttribute('x', (inner ? 100 * (frame.x - to.x) / to.width : 0) + '%');\n"
    "    frame.box.setAttribute('width', width + '%');\n"
    "    frame.box.classList.toggle('hidden', !inner && !outer);\n"
    "    frame.box.classList.toggle('outer', outer);\n"
    "    frame.box.classList.toggle('narrow', width < " NAMED_WIDTH_TEXT ");\n"
    "  }\n"
    "}\n"
    "function search(text) {\n"
    "  let share = 0, last = null;\n"
    "  for (const frame of frames) {\n"
    "    const match = text != '' && frame != frames[0] &&\n"
    "      frame.name.toLowerCase().includes(text.toLowerCase());\n"
    "    frame.box.classList.toggle('match', match);\n"
    "    if (match && !(last && holds(last, frame))) share += (last = frame).width;\n"
    "  }\n"
    "  byId('search').textContent =\n"
    "    text ? `Search: ${text} (${share.toFixed(1)}% in the frames drawn)` : 'Search';\n"
    "}\n"
    "for (const frame of frames) frame.box.onclick = () => zoom(frame);\n"
    "byId('reset').onclick = () => zoom(frames[0]);\n"
    "byId('search').onclick = () => search(prompt('Mark the frames whose names hold:') || '');\n"
    "]]></script>\n";

static void add_text(Buffer *out, const char *text, size_t length) {
    for (const char *start = text; *text && (size_t)(text - start) < length;) {
        const uint32_t character = text_next(&text);
        if (character == '<' || character == '>' || character == '&')
            buffer_add(out, character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;");
        else if (text_is_control(character) || character == 0xFFFE || character == 0xFFFF)
            text_append(out, TEXT_REPLACEMENT); /* XML has no way to write these. */
        else
            text_append(out, character);
    }
}

static void add_paragraph(Buffer *out, const char *class, const char *text, int *y) {
    for (size_t length; text && *text; text += length) {
        length = text_wrap(text, NOTICE_WIDTH, false);
        *y += ROW_HEIGHT;
        buffer_format(out, "<text class=\"%s\" x=\"8\" y=\"%d\">", class, *y);
        add_text(out, text, length);
        buffer_add(out, "</text>\n");
    }
}

Rgb rgb_between(Rgb from, Rgb to, int percent) {
    return (Rgb){(uint8_t)(from.red + (to.red - from.red) * percent / 100),
                 (uint8_t)(from.green + (to.green - from.green) * percent / 100),
                 (uint8_t)(from.blue + (to.blue - from.blue) * percent / 100)};
}

static void add_fill(Buffer *out, Rgb colour) {
    buffer_format(out, " fill=\"#%02x%02x%02x\"", colour.red, colour.green, colour.blue);
}

static void add_legend(Buffer *out, const LegendItem *legend, int y) {
    enum { STEP = 100 };
    for (int i = 0; i < LEGEND_ITEMS; i++) {
        const int x = 8 + STEP * i;
        buffer_format(out, "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\"", x, y - 10);
        add_fill(out, legend[i].colour);
        buffer_format(out, "/><text x=\"%d\" y=\"%d\">%s</text>\n", x + 16, y, legend[i].label);
    }
    buffer_format(out, "<text class=\"link\" id=\"reset\" x=\"%d\" y=\"%d\">Zoom out</text>\n",
                  STEP * (LEGEND_ITEMS + 1), y);
    buffer_format(out, "<text class=\"link\" id=\"search\" x=\"%d\" y=\"%d\">Search</text>\n",
                  STEP * (LEGEND_ITEMS + 2), y);
}

static void add_frame(Buffer *out, const FlamePage *page, const FlameBox *box, int y) {
    const Profile *profile = page->layout;
    const StackNode *node = &profile->nodes[box->node];
    const double share = box->node ? weight_percent(node->total, profile->weight) : 100;
    Buffer tooltip = {0};
    buffer_add(&tooltip, node->name);
    const Rgb colour = page->describe(page->context, box->node, &tooltip);
    buffer_format(out, "<svg x=\"%.6f%%\" y=\"%d\" width=\"%.6f%%\" height=\"%d\"%s><title>",
                  weight_percent(box->before, profile->weight), y, share, ROW_HEIGHT,
                  share < NAMED_WIDTH_MIN ? " class=\"narrow\"" : "");
    add_text(out, tooltip.data, SIZE_MAX);
    buffer_free(&tooltip);
    buffer_add(out, "</title><rect width=\"100%\" height=\"100%\"");
    add_fill(out, colour);
    buffer_add(out, "/><text x=\"3\" y=\"13\">");
    add_text(out, node->name, SIZE_MAX);
    buffer_add(out, "</text></svg>\n");
}

void flame_page_write(const FlamePage *page, Buffer *out) {
    const Profile *profile = page->layout;
    Buffer heading = {0};
    int y = 4;
    add_paragraph(&heading, "heading", page->headline, &y);
    add_paragraph(&heading, "notice", page->notices[0], &y);
    add_paragraph(&heading, "notice", page->notices[1], &y);
    add_legend(&heading, page->legend, y + ROW_HEIGHT + 4);

    const Flame flame = flame_lay_out(profile, 0, COLUMNS);
    const int root_y = y + ROW_HEIGHT * (2 + (int)flame.deepest);
    buffer_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n"
                  "<title>",
                  root_y + ROW_HEIGHT + 8);
    add_text(out, page->headline, SIZE_MAX);
    buffer_format(out, "</title>\n%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s",
                  style, heading.data);
    buffer_add(out, "<svg id=\"frames\" x=\"0.6%\" width=\"98.8%\">\n");
    for (size_t i = 0; i < flame.count; i++)
        add_frame(out, page, &flame.boxes[i],
                  root_y - ROW_HEIGHT * (int)profile->nodes[flame.boxes[i].node].depth);
    buffer_format(out, "</svg>\n%s</svg>\n", script);
    free(flame.boxes);
    buffer_free(&heading);
}

static Rgb describe_frame(const void *context, uint32_t index, Buffer *tooltip) {
    const Profile *profile = context;
    const StackNode *node = &profile->nodes[index];
    const HotFunction *function = node->function;
    buffer_format(tooltip, "%s (%s, %.2f%%)", function && function->inlined ? " [inlined]" : "",
                  weight_text(node->total, profile->unit).text,
                  index ? weight_percent(node->total, profile->weight) : 100);
    if (function && *function->object)
        buffer_format(tooltip, " in %s", function->object);
    const FunctionKind kind = function ? function->kind : FUNCTION_MARKER;
    return rgb_between(shades[kind].from, shades[kind].to, (int)(map_hash_text(node->name) % 101));
}

void profile_svg(const Profile *profile, size_t top, Buffer *out) {
    (void)top;
    Buffer headline = {0};
    profile_headline(profile, &headline);
    FlamePage page = {profile,
                      headline.data,
                      {profile->fallback, profile->notices},
                      .describe = describe_frame,
                      .context = profile};
    _Static_assert((int)FUNCTION_KIND_COUNT == LEGEND_ITEMS, "the legend has each kind");
    for (FunctionKind kind = 0; kind < FUNCTION_KIND_COUNT; kind++)
        page.legend[kind] =
            (LegendItem){shades[kind].label, rgb_between(shades[kind].from, shades[kind].to, 50)};
    flame_page_write(&page, out);
    buffer_free(&headline);
}
