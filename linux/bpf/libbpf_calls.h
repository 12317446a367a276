/* libbpf, loaded on first use. */
#pragma once

#include <stdbool.h>

#if HAVE_LIBBPF

#include "base/library.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define LIBBPF_CALLS(CALL)                                                                         \
    CALL(libbpf_set_print)                                                                         \
    CALL(libbpf_num_possible_cpus)                                                                 \
    CALL(bpf_object__open_mem)                                                                     \
    CALL(bpf_object__load)                                                                         \
    CALL(bpf_object__close)                                                                        \
    CALL(bpf_object__find_map_by_name)                                                             \
    CALL(bpf_object__find_program_by_name)                                                         \
    CALL(bpf_map__inner_map)                                                                       \
    CALL(bpf_map__key_size)                                                                        \
    CALL(bpf_map__value_size)                                                                      \
    CALL(bpf_map__map_flags)                                                                       \
    CALL(bpf_map__max_entries)                                                                     \
    CALL(bpf_map__set_max_entries)                                                                 \
    CALL(bpf_map__fd)                                                                              \
    CALL(bpf_program__fd)                                                                          \
    CALL(bpf_raw_tracepoint_open)                                                                  \
    CALL(bpf_link_create)                                                                          \
    CALL(bpf_iter_create)                                                                          \
    CALL(bpf_prog_test_run_opts)                                                                   \
    CALL(bpf_obj_get_info_by_fd)                                                                   \
    CALL(bpf_map_create)                                                                           \
    CALL(bpf_map_update_elem)                                                                      \
    CALL(bpf_map_delete_elem)                                                                      \
    CALL(bpf_map_lookup_batch)                                                                     \
    CALL(bpf_map_lookup_and_delete_batch)

typedef struct {
    void *library;
    LIBBPF_CALLS(LIBRARY_MEMBER)
} Libbpf;

/* `calls` starts zeroed, and is to be closed whether or not this succeeds. It fails if version 1 of
 * the library is not installed. */
bool libbpf_open(Libbpf *calls);
void libbpf_close(Libbpf *calls);

#endif
