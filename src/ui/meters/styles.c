#include "ui/meters/styles.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const Look looks[] = {
    [GAUGE_MAIN] = LOOK_METER_MAIN,     [GAUGE_LOW] = LOOK_METER_LOW,
    [GAUGE_SYSTEM] = LOOK_METER_SYSTEM, [GAUGE_INTERRUPT] = LOOK_METER_INTERRUPT,
    [GAUGE_CACHE] = LOOK_METER_CACHE,   [GAUGE_STEAL] = LOOK_METER_STEAL,
};

GaugeWords gauge_fit(const char *words, int room) {
    GaugeWords out;
    snprintf(out.text, sizeof out.text, "%s", words);
    const size_t first = strspn(words, " ");
    for (size_t i = strlen(out.text); i-- > first && text_width(out.text, false) > room;)
        if (words[i] == ' ' && words[i - 1] != ' ' && (words[i + 1] == ' ' || words[i + 1] == '('))
            out.text[i] = '\0';
    out.whole = strcmp(out.text, words) == 0;
    return out;
}

bool gauge_draw_bar(Pen pen, const Gauge *gauge) {
    pen_format(&pen, LOOK_LABEL, "%3s", gauge->label);
    pen_write(&pen, LOOK_STRONG, "[");
    Pen inside = pen_take(&pen, pen_room(&pen) - 1);
    pen_write(&pen, LOOK_STRONG, "]");
    const Pen whole = inside;
    const GaugeWords figure = gauge_fit(gauge_brief(gauge), pen_room(&whole));
    const int figure_x = whole.end - text_width(figure.text, false);
    Pen figure_pen = whole;
    pen_write_right(&figure_pen, LOOK_DIM, figure.text);
    double filled = 0;
    for (size_t i = 0; i <= SEGMENTS_MAX; i++) {
        const bool waiting = i == SEGMENTS_MAX;
        const Look look = waiting ? LOOK_DIM : looks[gauge->segments[i].color];
        filled += waiting ? gauge->iowait : gauge->segments[i].share;
        Pen segment =
            pen_take(&inside, whole.x + (int)((filled < 1 ? filled : 1) * pen_room(&whole) + 0.5) -
                                  inside.x);
        pen_tint(&segment, look);
        /* Dots stop short of the figure, where they would pass for a decimal point. */
        pen_repeat(&segment, look, waiting ? '.' : '|',
                   figure_x < whole.x ? pen_room(&segment) : figure_x - segment.x - waiting);
    }
    return figure.whole && figure_x >= whole.x;
}

bool gauge_write_words(Pen *pen, const char *words) {
    const GaugeWords fitted = gauge_fit(words, pen_room(pen));
    for (const char *word = fitted.text; *word;) {
        size_t length = 1;
        while (word[length] && word[length] != ' ')
            length++;
        if ((int)length > pen_room(pen))
            return false;
        const char *first = word + (*word == ' ');
        const Look look = isdigit((unsigned char)*first) || *first == '~' ? LOOK_VALUE : LOOK_LABEL;
        pen_write_part(pen, *first == '-' ? LOOK_DIM : look, word, length);
        word += length;
    }
    return fitted.whole;
}

bool gauge_draw_text(Pen pen, const Gauge *gauge) {
    pen_format(&pen, LOOK_LABEL, " %s", gauge->long_label ? gauge->long_label : gauge->label);
    return gauge_write_words(&pen, gauge->text);
}

enum { LED_WIDTH = 3 };

/* clang-format off */
static const char *const led_digits[2][LED_LINES] = {
    {" _ " "   " " _ " " _ " "   " " _ " " _ " " _ " " _ " " _ ",
     "| |" "  |" " _|" " _|" "|_|" "|_ " "|_ " "  |" "|_|" "|_|",
     "|_|" "  |" "|_ " " _|" "  |" " _|" "|_|" "  |" "|_|" " _|"},
    {"╭─╮" "╶╮ " "╶─╮" "╶─╮" "╷ ╷" "╭─╴" "╭─╴" "╶─╮" "╭─╮" "╭─╮",
     "│ │" " │ " "╭─╯" " ─┤" "╰─┤" "╰─╮" "├─╮" "  │" "├─┤" "╰─┤",
     "╰─╯" "╶┴╴" "╰─╴" "╶─╯" "  ╵" "╶─╯" "╰─╯" "  ╵" "╰─╯" "╶─╯"},
};
/* clang-format on */

static void write_led_digit(Pen *pen, int digit, int line) {
    const char *strokes = led_digits[pen->canvas->unicode][line];
    for (int i = 0; i < (digit + 1) * LED_WIDTH; i++) {
        const uint32_t stroke = text_next(&strokes);
        if (i >= digit * LED_WIDTH)
            pen_repeat(pen, LOOK_METER_MAIN, stroke, 1);
    }
}

bool gauge_draw_led(Canvas *canvas, Rect area, const Gauge *gauge) {
    const char *figure = gauge_brief(gauge);
    const int indent = 1 + (int)strlen(gauge->long_label);
    int width = indent;
    for (const char *next = figure; *next; next++)
        width += isdigit((unsigned char)*next) ? LED_WIDTH : 1;
    if (area.height < LED_LINES || width > area.width || strstr(figure, "-1 ") == figure)
        return gauge_draw_text(canvas_pen(canvas, area, area.height / 2), gauge);
    for (int line = 0; line < LED_LINES; line++) {
        Pen pen = canvas_pen(canvas, area, line);
        Pen label = pen_take(&pen, indent);
        pen_format(&label, LOOK_LABEL, " %s", line == 1 ? gauge->long_label : "");
        for (const char *next = figure; *next; next++) {
            const int own_line = *next == '.' || *next == ',' ? LED_LINES - 1 : 1;
            if (isdigit((unsigned char)*next))
                write_led_digit(&pen, *next - '0', line);
            else
                pen_repeat(&pen, LOOK_METER_MAIN, line == own_line ? (uint8_t)*next : ' ', 1);
        }
    }
    return true;
}
