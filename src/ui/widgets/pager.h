/* A full screen of text to scroll, search and filter. Long lines wrap. */
#pragma once

#include "model/request.h"
#include "ui/ui.h"

/* Lines about a process that are read in the background. */
typedef struct {
    InspectionTopic topic;
    const char *heading; /* The first line; or NULL. */
    const char *waiting; /* For the status line, until all have come. */
    const char *failure; /* Leads the cause of one. */
    bool endless;        /* New lines keep coming, so the view stays at the end if it is there. */
} PagerSource;

typedef struct {
    uint32_t line, start, length;
} PagerPiece;

typedef struct {
    View view;
    char title[256];
    StringList lines; /* They can only be added to. */
    /* If not 0: a line that is not indented is a heading, and in the others this many bytes are a
     * term. */
    size_t term_width;
    TaskKey process;           /* The one that it is about, if any. */
    const PagerSource *source; /* Or NULL. */
    Inspection *inspection;    /* While that is being read. */

    List list;
    PagerPiece *pieces;
    size_t piece_count, piece_capacity;
    int wrapped_width;
    size_t wrapped_lines;
    Buffer filter;
    size_t found; /* The line that the search is on, plus one. */
} Pager;

Pager *pager_open(Ui *ui, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fills it from `source`, now and at each F5. */
void pager_load(Ui *ui, Pager *pager, const PagerSource *source);
void pager_add(Pager *pager, const char *format, ...) __attribute__((format(printf, 2, 3)));
