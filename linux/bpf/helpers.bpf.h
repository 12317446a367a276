/* What every BPF source file includes: the kernel's types, libbpf's helpers, and maps that grow. */
#pragma once

#include "bpf/kernel_types.bpf.h"

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

/* The kernel refuses the tracing helpers to a program without this tag. */
const char licence_tag[] SEC("license") = "GPL";

/* The verifier checks such a function once, and not once for each path that leads to it. */
#define VERIFIED_ALONE __attribute__((noinline))

/* Declares `sides` hash maps, which bpf_module_drain() replaces by larger ones as they fill. */
#define GROWING_MAP(name, sides, Key, Value)                                                       \
    struct {                                                                                       \
        __uint(type, MAP_OF_MAPS);                                                                 \
        __uint(max_entries, sides);                                                                \
        __uint(key_size, sizeof(uint32_t));                                                        \
        __array(                                                                                   \
            values, struct {                                                                       \
                __uint(type, MAP_HASH);                                                            \
                __uint(max_entries, 1);                                                            \
                __uint(key_size, sizeof(Key));                                                     \
                __uint(value_size, sizeof(Value));                                                 \
            });                                                                                    \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

/* One side of a GROWING_MAP. */
static __always_inline void *map_of(void *maps, uint32_t side) {
    return bpf_map_lookup_elem(maps, &side);
}

/* The key's value, which starts as a copy of `initial`. NULL if the map is full. */
static __always_inline void *find_or_add(void *map, const void *key, const void *initial) {
    if (!map)
        return NULL;
    void *value = bpf_map_lookup_elem(map, key);
    if (value)
        return value;
    bpf_map_update_elem(map, key, initial, UPDATE_IF_NEW);
    return bpf_map_lookup_elem(map, key);
}
