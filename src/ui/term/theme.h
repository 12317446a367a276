/* What each kind of text looks like, in each colour scheme. */
#pragma once

#include "config/settings.h"

typedef enum {
    LOOK_PLAIN,
    LOOK_STRONG,
    LOOK_DIM,
    LOOK_LABEL,
    LOOK_VALUE,
    LOOK_GOOD,
    LOOK_WARNING,
    LOOK_BAD,
    LOOK_MEGA,
    LOOK_GIGA,
    LOOK_PROGRAM,
    LOOK_THREAD,
    LOOK_TAGGED,
    LOOK_BORN,
    LOOK_ENDED,
    LOOK_TITLE,
    LOOK_SORTED,
    LOOK_TAB,
    LOOK_SELECTED,
    LOOK_FOLLOWED,
    LOOK_UNFOCUSED,
    LOOK_BAR,
    LOOK_ALARM,
    LOOK_METER_LOW,
    LOOK_METER_MAIN,
    LOOK_METER_SYSTEM,
    LOOK_METER_INTERRUPT,
    LOOK_METER_CACHE,
    LOOK_METER_STEAL,
    LOOK_FLAME_USER,
    LOOK_FLAME_INLINED,
    LOOK_FLAME_KERNEL,
    LOOK_FLAME_OTHER,
    LOOK_FLAME_MATCH,
    LOOK_FLAME_MORE,
    LOOK_FLAME_LESS,
    LOOK_COUNT,
} Look;

/* In the order of the ANSI colours. */
typedef enum {
    INK_DEFAULT = -1,
    INK_BLACK,
    INK_RED,
    INK_GREEN,
    INK_YELLOW,
    INK_BLUE,
    INK_MAGENTA,
    INK_CYAN,
    INK_WHITE,
    INK_GREY
} TerminalColor;

typedef enum { EFFECT_BOLD = 1, EFFECT_DIM = 2, EFFECT_REVERSE = 4, EFFECT_UNDERLINE = 8 } Effect;

typedef struct {
    TerminalColor foreground, background;
    unsigned effects;
} Paint;

Paint theme_paint(Look look, ColorScheme scheme);
