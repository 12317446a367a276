/* The reader of CPython's frames. */
#pragma once

#include "runtimes/reader.h"

extern const RuntimeReader python_reader;
