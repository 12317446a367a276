/* What the sampler tells the symbolizer so that it can find the data of samples. */
#pragma once

#include "memory/instruction.h"
#include "model/sample_access.h"

typedef struct {
    /* For REQUEST_ACCESS. */
    AccessSource source;
    bool wants_listing;
    uint64_t code_address; /* 0 for a sample of the kernel. */
    uint64_t data_address; /* As the kernel gave it; or 0. */
    size_t register_bytes;
    uint64_t registers[SAMPLED_REGISTERS_MAX];

    /* For REQUEST_MAPPING, with the request's path, identity and offset. */
    uint64_t start, end;
    bool is_data;
} DataQuery;
