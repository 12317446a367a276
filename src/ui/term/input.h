/* A key or a click. */
#pragma once

#include <stdint.h>

/* Below INPUT_UP, a code is a Unicode character. */
typedef enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\n',
    INPUT_ESCAPE = 27,
    INPUT_BACKSPACE = 127,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_BACK_TAB,
    INPUT_DELETE,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_CLICK, /* At x and y. Views never see it: it becomes the input of the zone that it hits.
                  */
    INPUT_PASTE_START, /* The terminal's brackets around pasted text. Views never see them. */
    INPUT_PASTE_END,
    INPUT_PICK_ROW,
    INPUT_PICK_TITLE,
    INPUT_PICK_TAB,
    INPUT_PICK_ITEM, /* Of `index`, in `pane`. */
    INPUT_F0,
} InputCode;

#define INPUT_F(number) (INPUT_F0 + (number))
#define INPUT_CONTROL(letter) ((letter) - 'A' + 1)

typedef enum {
    ARRIVAL_TYPED,
    ARRIVAL_BURST, /* Among lines that came all at once: pasted, or typed ahead on a slow link. */
    ARRIVAL_PASTE, /* The terminal has said so. */
} InputOrigin;

typedef struct {
    uint32_t code;
    InputOrigin arrival;
    int x, y;
    uint32_t pane, index;
} Input;
