/* What a process had mapped at one time. A sample that waits for names holds the map of its time,
 * and a child starts with its parent's, so a map is shared, and copied when it changes. */
#pragma once

#include "stacks/address_space.h"

typedef enum { MAPS_UNASKED, MAPS_ASKED, MAPS_READ, MAPS_MISSING, MAPS_NEEDLESS } MapsState;

/* Where anonymous code last took the place of a file's, and how often that has happened. */
typedef struct {
    uint64_t start, end;
    unsigned count;
} ReplacedCode;

typedef struct {
    size_t references;
    AddressSpace recorded; /* The mappings that the rings reported. They hide the initial ones. */
    struct InitialMap *initial;
    ReplacedCode replaced;
} MemoryMap;

/* What was mapped before sampling began, as /proc/PID/maps shows it. */
typedef struct InitialMap {
    size_t references;
    ProgramKey process;
    MapsState state;
    AddressSpace space;
    MemoryMap *const *current; /* That process's map now; NULL after its exec or exit. */
    bool missed;               /* A sample fell outside every known mapping. */
} InitialMap;

/* Gives `*owner` an empty map in place of any old one. After an exec the state is MAPS_NEEDLESS,
 * since the rings report every mapping. */
void memory_map_start(MemoryMap **owner, ProgramKey process, MapsState state);
/* Releases `*owner`, which may be NULL. */
void memory_map_end(MemoryMap **owner);
MemoryMap *memory_map_hold(MemoryMap *map);
void memory_map_release(MemoryMap *map);

void memory_map_add(MemoryMap **owner, ProgramKey process, CodeCache *code, const Mapping *mapping);

/* Requests /proc/PID/maps, unless that has been done. */
void memory_map_request_initial(MemoryMap *map, CodeCache *code);
/* Ends that request with the file's text, which is empty if it could not be read. */
void memory_map_take_initial(InitialMap *initial, CodeCache *code, const char *maps);

/* False if /proc/PID/maps must be awaited. `*region` is NULL if nothing is mapped there. */
bool memory_map_find(MemoryMap *map, CodeCache *code, uint64_t address, const Region **region);

Runtime memory_map_runtime(const MemoryMap *map);
/* Calls code_mark() on all that is mapped. */
void memory_map_mark(const MemoryMap *map, const CodeCache *code);
