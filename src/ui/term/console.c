#include "ui/term/console.h"

#include "base/alloc.h"
#include "base/text.h"

enum { BRAILLE = 0x2800, BRAILLE_UPPER_DOTS = 0x1B, BRAILLE_LOWER_DOTS = 0xE4 };

static const struct {
    uint32_t lacking, substitute;
} substitutes[] = {
    {U'▽', U'▼'}, {U'△', U'▲'}, {U'▏', U'│'}, {U'…', U'»'}, {U'╭', U'┌'}, {U'╮', U'┐'},
    {U'╯', U'┘'}, {U'╰', U'└'}, {U'╴', U'─'}, {U'╶', U'─'}, {U'╵', U'│'}, {U'╷', U'│'},
    {U'▁', U'_'}, {U'▂', U'.'}, {U'▃', U'▄'}, {U'▅', U'▄'}, {U'▆', U'▒'}, {U'▇', U'▒'},
};

bool console_is_named(const char *terminal) {
    return terminal && text_starts_with(terminal, "linux");
}

uint32_t console_character(uint32_t character) {
    static const char dots[2][2] = {{' ', '.'}, {'\'', ':'}};
    if ((character & ~0xFFU) == BRAILLE)
        return (uint32_t)
            dots[(character & BRAILLE_UPPER_DOTS) != 0][(character & BRAILLE_LOWER_DOTS) != 0];
    for (size_t i = 0; i < LENGTH(substitutes); i++)
        if (substitutes[i].lacking == character)
            return substitutes[i].substitute;
    return character;
}
