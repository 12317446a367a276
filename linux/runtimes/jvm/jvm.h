/* The reader of HotSpot's frames. */
#pragma once

#include "runtimes/reader.h"

extern const RuntimeReader jvm_reader;
