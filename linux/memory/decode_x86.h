/* The decoder of x86-64, over Zydis. */
#pragma once

#include "memory/instruction.h"

InstructionDecoder *decode_x86_open(Error *error);
