/* What the BPF program for endings and its reader share. */
#pragma once

#include <stdint.h>

enum { ENDING_COMM_SIZE = 16 };

typedef struct {
    uint64_t started; /* In nanoseconds since boot. */
    uint32_t pid;
    uint32_t signal; /* 0 in the map of endings. */
} EndingKey;

typedef struct {
    uint32_t pid; /* 0 if no other process sent the signal. */
    char comm[ENDING_COMM_SIZE];
} SignalSender;

typedef struct {
    int32_t status; /* As wait() gives it. */
    uint32_t oom_victim;
    SignalSender sender;
    char comm[ENDING_COMM_SIZE];
} EndingEvent;
