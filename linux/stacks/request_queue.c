#include "stacks/request_queue.h"

#include "base/alloc.h"

#include <stdlib.h>

void request_queue_push(RequestQueue *queue, PendingRequest request) {
    PendingRequest *copy = alloc_copy(&request, 1, sizeof request);
    if (queue->length++)
        queue->last->next = copy;
    else
        queue->first = copy;
    queue->last = copy;
}

PendingRequest request_queue_pop(RequestQueue *queue) {
    const PendingRequest request = *queue->first;
    free(queue->first);
    queue->first = request.next;
    queue->length--;
    return request;
}
