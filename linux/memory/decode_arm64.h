/* The decoder of arm64, over Capstone. */
#pragma once

#include "memory/instruction.h"

InstructionDecoder *decode_arm64_open(Error *error);
