/* The options that cannot go together. */
#pragma once

#include "app/cli_options.h"

/* `unwanted` is an option that was given although the table does not list it for the job, or NULL.
 */
bool cli_check_conflicts(const Options *options, const CliOption *unwanted, Error *error);
