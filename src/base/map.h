/* A hash table from 64-bit keys (PIDs, UIDs, addresses, hashes) to pointers. Zero-initialise it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    void *value; /* NULL in a free slot. */
} MapSlot;

typedef struct {
    MapSlot *slots; /* To visit every entry, walk all `capacity` of them. */
    size_t capacity;
    size_t count;
} Map;

void *map_get(const Map *map, uint64_t key);
/* `value` must not be NULL. */
void map_put(Map *map, uint64_t key, void *value);
void map_remove(Map *map, uint64_t key);
/* Neither frees the values. */
void map_clear(Map *map);
void map_free(Map *map);
/* Frees the map after calling free() on each value. */
void map_free_values(Map *map);

/* Distinct strings may share a hash, so use it through map_probe(). */
uint64_t map_hash_text(const char *text);

typedef bool MapMatch(const void *value, const void *wanted);

/* For values that are strings. */
bool map_is_same_text(const void *value, const void *wanted);

/* Returns the key under which `wanted` is stored, or should be stored. Values with the same hash
 * take the following free keys, so such a map can be cleared, but single entries cannot be removed.
 */
uint64_t map_probe(const Map *map, uint64_t hash, MapMatch *matches, const void *wanted);
