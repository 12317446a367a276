/* The figures that the rules judge by, and what must be measured for them. */
#pragma once

#include "table/formula.h"
#include "table/verdict/rules.h"

/* The events that verdicts need on this machine. Ratios are needed only where top-down is lacking.
 */
EventSet evidence_events(const Events *events);

/* Why the events cannot tell every kind of stall from the others; empty if they can. */
Notes evidence_lacks(const Events *events);

/* `operand` gives a row's values as rates. Counters are looked at only if they are among `counted`.
 */
Evidence evidence_gather(FormulaOperand *operand, const void *context, const Events *events,
                         EventSet counted);
