#include "ui/views/chain_pane.h"

#include "ui/table/subject.h"

enum { AREA_DIVISOR = 3 };

void chain_pane_draw(Ui *ui, Rect *area) {
    const Task *destination;
    const Chain chain = subject_chain(ui, &destination);
    const int lines = chain.count > 1 ? clamp((int)chain.count, 0, area->height / AREA_DIVISOR) : 0;
    for (int line = 0; line < lines; line++) {
        const ChainLink *link = &chain.links[line];
        Pen pen = canvas_pen(&ui->canvas, rect_take_top(area, 1), 0);
        pen_take(&pen, line > 0 ? 3 * line - 2 : 1);
        if (line > 0)
            pen_write(&pen, LOOK_DIM, ui->canvas.unicode ? "└─ " : "`- ");
        pen_write(&pen, link->task == destination ? LOOK_STRONG : LOOK_PROGRAM, link->task->comm);
        buffer_truncate(&ui->scratch, 0);
        buffer_format(&ui->scratch, " (%d) ", link->task->key.pid);
        chain_add_doing(&ui->scratch, link, WORDS_FULL);
        pen_write_marked(&pen, LOOK_PLAIN, ui->scratch.data);
    }
}
