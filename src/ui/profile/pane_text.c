#include "ui/profile/pane_text.h"

#include "table/profile/data_words.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"
#include "ui/profile/short_name.h"

#include <string.h>

void pane_write_short(Pen *pen, Look look, const char *name) {
    Buffer text = {0};
    short_name_fit(&text, name, pen_room(pen), pen->canvas->unicode);
    pen_write_marked(pen, look, buffer_text(&text));
    buffer_free(&text);
}

void pane_write_name(Pen pen, const HotFunction *function, const char *search) {
    static const Look listings[FUNCTION_KIND_COUNT] = {[FUNCTION_USER] = LOOK_PROGRAM,
                                                       [FUNCTION_KERNEL] = LOOK_THREAD,
                                                       [FUNCTION_MARKER] = LOOK_WARNING};
    static const char inlined[] = " (inlined)";
    const bool match = stack_name_matches(function->name, search);
    pane_write_short(&pen, match ? LOOK_FLAME_MATCH : listings[function->kind], function->name);
    if (function->inlined && pen_room(&pen) >= (int)strlen(inlined))
        pen_write(&pen, LOOK_DIM, inlined);
}

void pane_write_share(Pen *pen, const char *indent, double percent) {
    pen_format(pen, percent >= 5 ? LOOK_STRONG : LOOK_PLAIN, "%s%5.1f%%", indent, percent);
}

void pane_write_wait(Pen *pen, const Profile *profile, uint64_t waited, uint64_t whole) {
    Pen field = pen_take(pen, (int)strlen(weight_wait_title(profile)));
    if (waited)
        pane_write_share(&field, "   ", weight_percent(waited, whole));
}
