/* Tracks whether a CPU is in an interrupt. The current task is then a bystander to any wake-up. */
#pragma once

#include "waits/kernel/types.bpf.h"

typedef struct {
    bool in_timer, in_device;
    uint8_t softirq; /* Its number plus 1, or 0. */
    /* The current task has sent a packet over loopback or a veth pair. The kernel delivers that in
     * the next network softirq, on the sender's stack. */
    bool has_sent;
} Interrupts;

struct {
    __uint(type, MAP_PER_CPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, Interrupts);
} interrupts SEC(".maps");

static __always_inline Interrupts *interrupts_here(void) {
    const uint32_t only = 0;
    return bpf_map_lookup_elem(&interrupts, &only);
}

#define ON_TRACEPOINT(tracepoint, statement)                                                       \
    SEC("tp_btf/" #tracepoint)                                                                     \
    int on_##tracepoint(const uint64_t *arguments) {                                               \
        Interrupts *cpu = interrupts_here();                                                       \
        (void)arguments;                                                                           \
        if (cpu)                                                                                   \
            (statement);                                                                           \
        return 0;                                                                                  \
    }

ON_TRACEPOINT(hrtimer_expire_entry, cpu->in_timer = true)
ON_TRACEPOINT(hrtimer_expire_exit, cpu->in_timer = false)
ON_TRACEPOINT(irq_handler_entry, cpu->in_device = true)
ON_TRACEPOINT(irq_handler_exit, cpu->in_device = false)
ON_TRACEPOINT(softirq_entry, cpu->softirq = (uint8_t)(arguments[0] + 1))
ON_TRACEPOINT(softirq_exit, (cpu->has_sent &= arguments[0] != SOFTIRQ_NET_RX, cpu->softirq = 0))
ON_TRACEPOINT(netif_rx, cpu->has_sent |= !cpu->in_timer && !cpu->in_device && !cpu->softirq)

typedef enum { WOKEN_BY_TASK, WOKEN_BY_TIMER, WOKEN_BY_NETWORK, WOKEN_BY_DEVICE } WakeSource;

static __always_inline WakeSource wake_source(const Interrupts *cpu) {
    if (cpu->in_timer || (cpu->softirq == SOFTIRQ_TIMER + 1 && !cpu->in_device))
        return WOKEN_BY_TIMER;
    if (cpu->softirq == SOFTIRQ_NET_RX + 1 && !cpu->in_device)
        return cpu->has_sent ? WOKEN_BY_TASK : WOKEN_BY_NETWORK;
    return cpu->in_device || cpu->softirq ? WOKEN_BY_DEVICE : WOKEN_BY_TASK;
}
