/* Keeps a run from destroying files. No file may serve two purposes, and a run that fails to start
 * leaves every file as it was. */
#pragma once

#include "app/app.h"

/* Call it before any file is opened. */
bool files_check(App *app);

/* Marks the run as started, and empties the output file. Later calls do nothing. */
bool files_commit(App *app);

/* Call it last. If the run never started, removes the empty files that it has created. */
void files_remove_unused(App *app);
