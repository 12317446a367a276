/* The sampler's side of finding data. It passes each mapping and each sample's registers on to the
 * symbolizer, in the order in which they happened, and keeps the reply until the sample is added.
 */
#pragma once

#include "stacks/code_cache.h"

typedef struct DataLookup {
    size_t references;
    bool answered;
    DataQuery query;
    Mapping mapping;
    AccessFacts facts;
    Buffer text; /* The path of a mapping, or the text of a reply. */
} DataLookup;

void data_lookup_mapping(CodeCache *code, ProgramKey process, const Mapping *mapping);
/* The caller holds the result. */
DataLookup *data_lookup_access(CodeCache *code, ProgramKey process, const DataQuery *query,
                               Bytes registers, uint16_t cpu);

/* Completes a request that is about to be sent, and returns its path. */
const char *data_lookup_fill(const DataLookup *lookup, SymbolRequest *request);
/* Ends the request. */
void data_lookup_take_reply(DataLookup *lookup, const SymbolReply *reply);

/* Copies the answer into the table of a set. */
const SampleAccess *data_lookup_intern(const DataLookup *lookup, StackTable *table);
/* It accepts NULL. */
void data_lookup_release(DataLookup *lookup);
