/* Adds up the bytes that each thread sends and receives on IP sockets. */
#include "bpf/helpers.bpf.h"
#include "network/network_maps.h"

enum { THREADS_MAX = 1 << 16 };
enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 10, READ_PEEKS = 0x2, READ_TAKES_ERRORS = 0x2000 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct sock_common___network {
    unsigned short skc_family;
};

struct pt_regs___network_x86 {
    unsigned long orig_ax;
};

struct pt_regs___network_arm {
    int syscallno;
};
#pragma clang attribute pop

struct {
    __uint(type, MAP_HASH);
    __uint(map_flags, MAP_NO_PREALLOCATION);
    __uint(max_entries, THREADS_MAX);
    __uint(key_size, sizeof(NetworkKey));
    __uint(value_size, sizeof(NetworkTotals));
} network_totals SEC(".maps");

struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(NetworkState));
} network_state SEC(".maps");

static __always_inline NetworkState *shared_state(void) {
    const uint32_t first = 0;
    return bpf_map_lookup_elem(&network_state, &first);
}

/* NULL if the map is full. */
static __always_inline NetworkTotals *own_totals(void) {
    const struct task_struct *task = bpf_get_current_task_btf();
    const NetworkKey key = {task->group_leader->start_boottime, (uint32_t)task->tgid,
                            (uint32_t)task->pid};
    const NetworkTotals none = {0};
    NetworkTotals *totals = find_or_add(&network_totals, &key, &none);
    NetworkState *state = totals ? NULL : shared_state();
    if (state)
        state->lost++;
    return totals;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): a tracepoint's arguments are words. */

/* The arguments are the socket, the call's result and its flags. */
static __always_inline bool moved_ip_bytes(const uint64_t *arguments) {
    if ((int)arguments[1] <= 0)
        return false;
    const unsigned short family =
        BPF_CORE_READ((const struct sock_common___network *)arguments[0], skc_family);
    return family == FAMILY_IPV4 || family == FAMILY_IPV6;
}

SEC("tp_btf/sock_send_length")
int pmutop_send(const uint64_t *arguments) {
    NetworkTotals *totals = moved_ip_bytes(arguments) ? own_totals() : NULL;
    if (totals)
        totals->sent += (uint32_t)arguments[1];
    return 0;
}

SEC("tp_btf/sock_recv_length")
int pmutop_receive(const uint64_t *arguments) {
    if (arguments[2] & (READ_PEEKS | READ_TAKES_ERRORS))
        return 0;
    NetworkTotals *totals = moved_ip_bytes(arguments) ? own_totals() : NULL;
    if (totals)
        totals->received += (uint32_t)arguments[1];
    return 0;
}

/* TCP passes here whenever a reader takes data, also by splice(), which the above does not see. */
SEC("tp_btf/tcp_rcv_space_adjust")
int pmutop_splice(const void *arguments) {
    (void)arguments;
    const long registers = bpf_task_pt_regs(bpf_get_current_task_btf());
    const struct pt_regs___network_x86 *x86 = (const void *)registers;
    const struct pt_regs___network_arm *arm = (const void *)registers;
    uint64_t call = UINT64_MAX;
    if (bpf_core_field_exists(x86->orig_ax))
        call = BPF_CORE_READ(x86, orig_ax);
    else if (bpf_core_field_exists(arm->syscallno))
        call = (uint32_t)BPF_CORE_READ(arm, syscallno);
    const NetworkState *state = shared_state();
    NetworkTotals *totals = state && call == state->splice_call ? own_totals() : NULL;
    if (totals)
        totals->splices++;
    return 0;
}
/* NOLINTEND(performance-no-int-to-ptr) */
