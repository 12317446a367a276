#include "ui/term/theme.h"

#define INK(colour, effects)                                                                       \
    { INK_##colour, INK_DEFAULT, (effects) }
#define ON(colour, background)                                                                     \
    { INK_##colour, INK_##background, 0 }

/* clang-format off */
static const Paint paints[LOOK_COUNT][3] = {
    /*                        dark                       light                      monochrome */
    [LOOK_PLAIN]           = {INK(DEFAULT, 0),           INK(DEFAULT, 0),           INK(DEFAULT, 0)},
    [LOOK_STRONG]          = {INK(DEFAULT, EFFECT_BOLD), INK(DEFAULT, EFFECT_BOLD), INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_DIM]             = {INK(GREY, 0),              INK(GREY, 0),              INK(DEFAULT, EFFECT_DIM)},
    [LOOK_LABEL]           = {INK(CYAN, 0),              INK(BLUE, 0),              INK(DEFAULT, 0)},
    [LOOK_VALUE]           = {INK(CYAN, EFFECT_BOLD),    INK(DEFAULT, EFFECT_BOLD), INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_GOOD]            = {INK(GREEN, EFFECT_BOLD),   INK(GREEN, 0),             INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_WARNING]         = {INK(YELLOW, 0),            INK(MAGENTA, 0),           INK(DEFAULT, 0)},
    [LOOK_BAD]             = {INK(RED, EFFECT_BOLD),     INK(RED, 0),               INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_MEGA]            = {INK(CYAN, 0),              INK(BLUE, 0),              INK(DEFAULT, 0)},
    [LOOK_GIGA]            = {INK(GREEN, 0),             INK(GREEN, 0),             INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_PROGRAM]         = {INK(CYAN, EFFECT_BOLD),    INK(BLUE, EFFECT_BOLD),    INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_THREAD]          = {INK(GREEN, 0),             INK(GREEN, 0),             INK(DEFAULT, 0)},
    [LOOK_TAGGED]          = {INK(YELLOW, EFFECT_BOLD),  ON(WHITE, BLUE),           INK(DEFAULT, EFFECT_BOLD | EFFECT_UNDERLINE)},
    [LOOK_BORN]            = {ON(BLACK, GREEN),          ON(BLACK, GREEN),          INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_ENDED]           = {ON(BLACK, RED),            ON(WHITE, RED),            INK(DEFAULT, EFFECT_DIM | EFFECT_UNDERLINE)},
    [LOOK_TITLE]           = {ON(BLACK, GREEN),          ON(BLACK, GREEN),          INK(DEFAULT, EFFECT_REVERSE)},
    [LOOK_SORTED]          = {ON(BLACK, CYAN),           ON(BLACK, CYAN),           INK(DEFAULT, EFFECT_REVERSE | EFFECT_BOLD)},
    [LOOK_TAB]             = {ON(WHITE, BLUE),           ON(WHITE, BLUE),           INK(DEFAULT, 0)},
    [LOOK_SELECTED]        = {ON(BLACK, CYAN),           ON(BLACK, CYAN),           INK(DEFAULT, EFFECT_REVERSE)},
    [LOOK_FOLLOWED]        = {ON(BLACK, YELLOW),         ON(BLACK, YELLOW),         INK(DEFAULT, EFFECT_REVERSE | EFFECT_BOLD)},
    [LOOK_UNFOCUSED]       = {ON(BLACK, WHITE),          ON(BLACK, WHITE),          INK(DEFAULT, EFFECT_UNDERLINE)},
    [LOOK_BAR]             = {ON(BLACK, CYAN),           ON(BLACK, CYAN),           INK(DEFAULT, EFFECT_REVERSE)},
    [LOOK_ALARM]           = {ON(WHITE, RED),            ON(WHITE, RED),            INK(DEFAULT, EFFECT_REVERSE | EFFECT_BOLD)},
    [LOOK_METER_LOW]       = {INK(BLUE, EFFECT_BOLD),    INK(BLUE, 0),              INK(DEFAULT, EFFECT_DIM)},
    [LOOK_METER_MAIN]      = {INK(GREEN, 0),             INK(GREEN, 0),             INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_METER_SYSTEM]    = {INK(RED, 0),               INK(RED, 0),               INK(DEFAULT, 0)},
    [LOOK_METER_INTERRUPT] = {INK(MAGENTA, 0),           INK(MAGENTA, 0),           INK(DEFAULT, 0)},
    [LOOK_METER_CACHE]     = {INK(YELLOW, 0),            INK(YELLOW, 0),            INK(DEFAULT, EFFECT_DIM)},
    [LOOK_METER_STEAL]     = {INK(CYAN, 0),              INK(CYAN, 0),              INK(DEFAULT, EFFECT_DIM)},
    [LOOK_FLAME_USER]      = {ON(BLACK, YELLOW),         ON(BLACK, YELLOW),         INK(DEFAULT, 0)},
    [LOOK_FLAME_INLINED]   = {ON(BLACK, GREEN),          ON(BLACK, GREEN),          INK(DEFAULT, 0)},
    [LOOK_FLAME_KERNEL]    = {ON(WHITE, BLUE),           ON(WHITE, BLUE),           INK(DEFAULT, 0)},
    [LOOK_FLAME_OTHER]     = {ON(BLACK, WHITE),          ON(BLACK, WHITE),          INK(DEFAULT, EFFECT_DIM)},
    [LOOK_FLAME_MORE]      = {ON(WHITE, RED),            ON(WHITE, RED),            INK(DEFAULT, EFFECT_BOLD)},
    [LOOK_FLAME_LESS]      = {ON(WHITE, BLUE),           ON(WHITE, BLUE),           INK(DEFAULT, 0)},
    [LOOK_FLAME_MATCH]     = {ON(WHITE, MAGENTA),        ON(WHITE, MAGENTA),        INK(DEFAULT, EFFECT_BOLD | EFFECT_UNDERLINE)},
};
/* clang-format on */

Paint theme_paint(Look look, ColorScheme scheme) {
    return paints[look][scheme];
}
