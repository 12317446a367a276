/* The CPU's own event names, from libpfm4. The library is loaded on first use, since it costs over
 * 2 MiB of memory; without it no name is known. */
#pragma once

#include "base/nearest.h"
#include "events/specs/spec.h"
#include "platform/events.h"

/* Zero-initialise it. */
typedef struct {
    struct LibpfmCalls *calls; /* NULL until loaded. */
    bool tried;
} Libpfm;

typedef enum {
    LIBPFM_UNKNOWN,   /* No CPU has an event of that name. */
    LIBPFM_WRONG,     /* The event is known, but not its unit masks or modifiers. */
    LIBPFM_ELSEWHERE, /* It is an event of another CPU. */
    LIBPFM_FOUND,
} LibpfmResult;

typedef struct {
    EventCode code;
    unsigned modes; /* A set of Mode, empty unless a modifier such as u=1 narrows it. */
    char pmu[32];
    char meaning[160];
} LibpfmEvent;

/* Sets `error` for LIBPFM_WRONG only. */
LibpfmResult libpfm_encode(Libpfm *libpfm, const Spec *spec, LibpfmEvent *event, Error *error);

/* Visits the events of this machine's cores, once for each unit mask. */
void libpfm_list(Libpfm *libpfm, EventVisitor *visit, void *context);

/* For a misspelt PMU::EVENT[:MASK...], fills `nearest` with the nearest PMU::EVENT of any CPU. */
void libpfm_suggest(Libpfm *libpfm, const char *name, Nearest *nearest);

void libpfm_close(Libpfm *libpfm);
