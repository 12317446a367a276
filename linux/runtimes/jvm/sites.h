/* What is known of each address in the code cache that a sample or a return address has pointed at:
 * its blob, its frames and the instructions around it. The JVM frees code and reuses its memory, so
 * a blob is checked again for each sample that was taken after its last check. */
#pragma once

#include "runtimes/jvm/scopes.h"

enum { JVM_SITE_CODE_SIZE = 4 };

typedef struct {
    JvmBlob blob;
    double checked_at;
    bool gone, has_loops_listed;
    const JvmScopeRange *loops;
    size_t loop_count;
} JvmKnownBlob;

typedef struct {
    JvmKnownBlob *known;
    uint8_t code[JVM_SITE_CODE_SIZE]; /* The bytes at the address. */
    /* The next three are for return addresses. */
    bool follows_call;
    uint64_t call_target; /* 0 if the instruction does not say. */
    bool described;       /* The compiler has recorded which methods are active at this address. */
    JvmSelector selector; /* Of the blob's own method. */
    uint32_t place_count; /* At least 1. */
    const JvmPlace *places; /* From the innermost inlined method. */
} JvmSite;

/* Zero-initialise all but `methods`. */
typedef struct {
    JvmMethods *methods;
    JvmHeaps heaps;
    InstructionDecoder *decoder; /* NULL if its library is missing. */
    bool tried_decoder;
    Arena arena;
    size_t bytes;
    Map blobs;              /* By their start. */
    Map sites[2];           /* By address: those of instructions, and those that calls return to. */
    double sampled_at, now; /* Seconds on the steady clock. */
} JvmSites;

/* Starts on a sample. Sites that were returned before may be freed. */
void jvm_sites_begin(JvmSites *sites, double sampled_at, double now);
/* NULL if the address is in no blob, or its method cannot be read. */
const JvmSite *jvm_site(JvmSites *sites, uint64_t address, bool is_return_address);
void jvm_sites_free(JvmSites *sites);
