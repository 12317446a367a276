/* Writes a whole function, with its source, as the `listing` of a SampleAccess. */
#pragma once

#include "memory/instruction.h"
#include "symbols/elf/binary.h"

/* `start` is the function's offset in the file. */
void function_listing_write(Binary *binary, const TargetProcess *target,
                            InstructionDecoder *decoder, uint64_t start, Buffer *out);

/* Appends FILE:LINE, if the frame has one. */
void function_listing_add_source(const SourceFrame *frame, Buffer *out);
