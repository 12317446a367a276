/* One function's source and instructions, with the weight of each line. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

typedef enum { ANNOTATION_SOURCE, ANNOTATION_INSTRUCTIONS, ANNOTATION_PARTS } AnnotationPart;

/* A line of source has no address. */
typedef struct {
    HotInstruction *items;
    size_t count, capacity;
    size_t hottest;
} AnnotatedLines;

typedef struct {
    const HotFunction *function;
    uint64_t weight; /* Of all its instructions, with what is inlined in it. */
    AnnotatedLines parts[ANNOTATION_PARTS];
    Buffer notes;  /* Sentences. */
    char *listing; /* What the lines point into, besides the profile. */
} Annotation;

/* For an inlined function it is that of the function which holds most of its code. */
Annotation annotation_make(const Profile *profile, const HotFunction *function);
void annotation_free(Annotation *annotation);

/* The function of that name with the most weight; otherwise such a one whose name holds the text;
 * otherwise NULL. */
const HotFunction *annotation_find_function(const Profile *profile, const char *name);
