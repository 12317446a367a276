/* One sentence on what holds the selected row back, with the keys that lead on from it. */
#pragma once

#include "table/verdict/advice.h"
#include "table/verdict/chain.h"
#include "ui/ui.h"

/* For the table. Until a row is selected it shows only keys. */
void sentence_draw(Ui *ui, Pen pen);
/* The hints that a sentence has taken the place of, if there is one. */
void sentence_draw_other_keys(const Ui *ui, Pen *pen);
/* For the detail view. */
void sentence_draw_focus(Ui *ui, Pen pen, const Task *process);

/* Has the selected process measured, once the selection has come to rest. */
void sentence_follow_selection(Ui *ui);

/* The chain of waits that the sentence speaks of. `destination` is where Enter goes; or NULL. */
Chain sentence_chain(const Ui *ui, const Task **destination);

/* What `f` is to show for the selected row's verdict; NULL leaves that to the sort column. */
const BoundAdvice *sentence_lead(Ui *ui);
/* The first of its columns that can be sampled here; or NULL. */
const Column *sentence_lead_column(const Ui *ui, const BoundAdvice *lead);

/* The verdict on the selected row. */
Bound sentence_bound(Ui *ui);
