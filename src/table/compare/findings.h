/* What a comparison shows, in words. Both need every Change to be computed. */
#pragma once

#include "table/compare/comparison.h"

/* What could mislead the reader. Each is in lower case, with no full stop. */
void findings_add_warnings(const Comparison *comparison, StringList *warnings);

/* Such as "5.0% slower (4.1 to 5.7): 4.0% more instructions, mostly in parse". */
void findings_add_sentence(const Comparison *comparison, Buffer *out);
