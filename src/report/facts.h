/* The labelled lines that --doctor and --self-test describe the machine with. */
#pragma once

#include "base/buffer.h"
#include "model/doctor.h"

/* Adds the text in `value` beside its label, wrapped at spaces, and empties `value`. It adds
 * nothing if there is no text. */
void facts_add_row(Buffer *out, const char *label, Buffer *value);

/* Appends the core PMUs, and whether this is a virtual machine. */
void facts_describe_pmus(const DoctorFacts *facts, Buffer *value);
