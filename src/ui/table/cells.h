/* How one cell of the table looks. */
#pragma once

#include "ui/ui.h"

Look cell_look(const Ui *ui, const Row *row, const Column *column, Cell cell);
Look cell_bound_look(Bound bound);

/* The command with its tree lines, or a group's name, less the first `offset` cells. */
void cell_draw_command(Ui *ui, Pen pen, const Row *row, int offset);
int cell_command_width(Ui *ui, const Row *row);
/* NOTE_APPROXIMATE if the command line may be out of date; else empty. */
Notes cell_command_notes(const Row *row);

/* Drops the first `*cells` cells of the text, and lowers `*cells` by as many as it had. */
const char *cell_skip(const char *text, size_t length, int *cells, bool unicode);
