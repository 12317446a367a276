/* A queue of requests for the symbolizer. */
#pragma once

#include "symbols/request.h"

/* A request that has yet to be sent to the symbolizer, or answered by it. */
typedef struct PendingRequest {
    RequestType type;
    ProgramKey process;
    struct CodeObject *object;   /* Unless it is one of the last three below. */
    struct CodeAddress *address; /* For REQUEST_ADDRESS and REQUEST_RUNTIME. */
    struct InitialMap *initial;  /* For REQUEST_MAPS. */
    uint32_t forgotten;          /* For REQUEST_FORGET: the object's number. */
    struct DataLookup *lookup;   /* For REQUEST_MAPPING and REQUEST_ACCESS. */
    struct PendingRequest *next;
} PendingRequest;

/* First in, first out. Zero-initialise it. */
typedef struct {
    PendingRequest *first, *last;
    size_t length;
} RequestQueue;

void request_queue_push(RequestQueue *queue, PendingRequest request);
/* The queue must not be empty. */
PendingRequest request_queue_pop(RequestQueue *queue);
