/* The rates of the disks and of the network. */
#pragma once

#include "machine/devices.h"
#include "model/machine.h"
#include "proc/procfs.h"

/* Zero-initialise it. */
typedef struct {
    bool open;
    int descriptor;
    DeviceList previous, latest;
    double read_at; /* Steady clock. */
} Traffic;

/* Each returns 0 or a negative errno value. The first reading leaves the figures pending. */
int traffic_read_disks(Traffic *traffic, Procfs *procfs, Value figures[FIGURE_COUNT]);
int traffic_read_network(Traffic *traffic, Procfs *procfs, Value figures[FIGURE_COUNT]);

/* Frees it, and leaves it zeroed. */
void traffic_close(Traffic *traffic);
