/* The table behind nic.h. */
#pragma once

#include "hardware/nic.h"

extern const struct nic_driver nic_drivers[];
extern const size_t nic_driver_count;

/* What every driver of the kernel, or of DPDK, has. A driver's own rows come first. */
extern const struct nic_counter nic_kernel_counters[], nic_dpdk_counters[];
