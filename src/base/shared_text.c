#include "base/shared_text.h"

#include "base/alloc.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t references;
    char text[];
} SharedText;

static SharedText *header_of(const char *shared) {
    return (SharedText *)(shared - offsetof(SharedText, text));
}

const char *shared_text_new(const char *text) {
    const size_t size = strlen(text) + 1;
    SharedText *header = alloc_resize(NULL, 1, sizeof *header + size);
    header->references = 1;
    return memcpy(header->text, text, size);
}

const char *shared_text_hold(const char *shared) {
    if (shared)
        header_of(shared)->references++;
    return shared;
}

void shared_text_release(const char *shared) {
    if (shared && --header_of(shared)->references == 0)
        free(header_of(shared));
}

void shared_text_assign(const char **owner, const char *text) {
    const char *old = *owner;
    if (old && text && strcmp(old, text) == 0)
        return;
    *owner = text ? shared_text_new(text) : NULL;
    shared_text_release(old);
}

void shared_text_share(const char **owner, const char *shared) {
    shared_text_hold(shared);
    shared_text_release(*owner);
    *owner = shared;
}
