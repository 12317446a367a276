/* The subject is the row that the screen explains: the detail view's process, or else the selected
 * row. This finds it, has it measured, and judges what holds it back. */
#pragma once

#include "table/verdict/advice.h"
#include "table/verdict/chain.h"
#include "ui/ui.h"

/* Returns whether there is one. A busy top row is explained before it is chosen. */
bool subject_find(const Ui *ui, Row *subject);

/* Has the selected process measured, once the selection has come to rest. */
void subject_follow_selection(Ui *ui);

typedef struct {
    const Row *row;
    Evidence evidence;
    Verdict verdict;
    Chain chain;
    const Task *destination; /* The process on the chain that Enter goes to; or NULL. */
} JudgedRow;

JudgedRow subject_judge(const Ui *ui, const Row *row);

/* These give parts of the subject's JudgedRow, which are empty if there is no subject. */
Bound subject_bound(Ui *ui);
Chain subject_chain(const Ui *ui, const Task **destination);

/* What `f` is to show for a verdict, and for the subject's. NULL leaves that to the sort column. */
const BoundAdvice *subject_advice_for(const Ui *ui, Bound bound);
const BoundAdvice *subject_advice(Ui *ui);
/* The first of its columns that can be sampled here; or NULL. */
const Column *subject_advice_column(const Ui *ui, const BoundAdvice *advice);
