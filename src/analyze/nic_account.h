/* From the quantities that a driver counts to an account of every packet. */
#pragma once

#include "analyze/nics.h"
#include "hardware/nic.h"

struct nic_sums {
	uint64_t start_ns; /* in a series */
	uint64_t span_ns;
	double weight; /* of the gauges, which are summed over time */
	bool known[NIC_QUANTITY_COUNT];
	double values[NIC_QUANTITY_COUNT];
};

/* Decides from the whole run which counters can be believed, and notes that in the NIC. */
struct nic_view {
	const struct nic_driver *driver;
	const struct nic *nic;
	bool absent_is_zero[NIC_QUANTITY_COUNT];
	bool hidden[NIC_QUANTITY_COUNT]; /* there, but blind to this traffic */
};

void nic_view_init(struct nic_view *view, const struct nic_driver *driver, struct nic *nic,
		   const struct nic_sums *run);

struct nic_figures nic_account(const struct nic_view *view, const struct nic_sums *sums);
