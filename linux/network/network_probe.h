/* The probe for the bytes that tasks move on IP sockets (SOURCE_NETWORK). Its BPF program is loaded
 * only while that source is needed. */
#pragma once

#include "probe.h"

Probe *network_probe_open(void);
