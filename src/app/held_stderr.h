/* Keeps standard error clean for an XML document that goes there. Whatever pmutop and the command
 * would write to it is held in a temporary file, and follows the document as a comment. */
#pragma once

#include "base/error.h"

/* Redirects standard error. Returns a descriptor for the real one, or -1. */
int held_stderr_begin(Error *error);

/* Puts `real` back, and writes the held text to it: as a comment if `after_document`. */
void held_stderr_end(int real, bool after_document);
