#include "data/lookup.h"

#include "base/alloc.h"

#include <stdlib.h>

static DataLookup *queue_lookup(CodeCache *code, RequestType type, ProgramKey process) {
    DataLookup *lookup = alloc_array(1, sizeof *lookup);
    lookup->references = 1;
    request_queue_push(&code->wanted, (PendingRequest){type, process, .lookup = lookup});
    return lookup;
}

void data_lookup_mapping(CodeCache *code, ProgramKey process, const Mapping *mapping) {
    DataLookup *lookup = queue_lookup(code, REQUEST_MAPPING, process);
    lookup->mapping = *mapping;
    lookup->query.start = mapping->start;
    lookup->query.end = mapping->end;
    lookup->query.is_data = mapping->is_data;
    buffer_append(&lookup->text, mapping->path, mapping->path_length);
}

DataLookup *data_lookup_access(CodeCache *code, ProgramKey process, const DataQuery *query,
                               Bytes registers, uint16_t cpu) {
    DataLookup *lookup = queue_lookup(code, REQUEST_ACCESS, process);
    lookup->references++;
    lookup->query = *query;
    lookup->facts.cpu = cpu;
    if (registers.size && registers.size <= sizeof query->registers) {
        memcpy(lookup->query.registers, registers.data, registers.size);
        lookup->query.register_bytes = registers.size;
    }
    return lookup;
}

const char *data_lookup_fill(const DataLookup *lookup, SymbolRequest *request) {
    request->data = lookup->query;
    request->identity = lookup->mapping.identity;
    request->offset = lookup->mapping.offset;
    return buffer_text(&lookup->text);
}

void data_lookup_take_reply(DataLookup *lookup, const SymbolReply *reply) {
    const uint16_t cpu = lookup->facts.cpu;
    lookup->facts =
        reply->length ? reply->access : (AccessFacts){.kind = DATA_UNKNOWN, .unjudged = 1};
    lookup->facts.cpu = cpu;
    lookup->answered = true;
    buffer_append(&lookup->text, reply->text, reply->length);
    data_lookup_release(lookup);
}

const SampleAccess *data_lookup_intern(const DataLookup *lookup, StackTable *table) {
    SampleAccess access = {.facts = lookup->facts};
    const char **const texts[] = {&access.text, &access.source, &access.name, &access.field,
                                  &access.listing};
    for (size_t i = 0, at = 0; i < LENGTH(texts); i++) {
        *texts[i] = stack_table_text(table, at < lookup->text.length ? lookup->text.data + at : "");
        at += strlen(*texts[i]) + 1;
    }
    return arena_copy(&table->arena, &access, sizeof access);
}

void data_lookup_release(DataLookup *lookup) {
    if (!lookup || --lookup->references)
        return;
    buffer_free(&lookup->text);
    free(lookup);
}
