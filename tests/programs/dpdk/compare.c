/*
 * Times the probe on real DPDK. The last port is made a twin of port 0 as it was before any probe,
 * and the two are polled in turn for two milliseconds each, so that noise falls on both alike.
 */
#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>

#include "forward.h"

#define TWIN_PORT (RTE_MAX_ETHPORTS - 1)
#define TURNS 301
#define TURN_NS 2000000
#define TRIAL_POLLS 10000
#define WARMING_POLLS 100
#define BURST 32

static __attribute__((noinline)) double time_poll_ns(uint16_t port, uint64_t polls)
{
	struct rte_mbuf *packets[BURST];
	uint64_t start_tsc = rte_rdtsc();

	for (uint64_t i = 0; i < polls; i++) {
		uint16_t count = rte_eth_rx_burst(port, 0, packets, BURST);

		if (count)
			rte_eth_tx_burst(port, 0, packets, count);
	}
	return (double)(rte_rdtsc() - start_tsc) * NS_PER_S / (double)(rte_get_tsc_hz() * polls);
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median(double *values)
{
	qsort(values, TURNS, sizeof(*values), by_value);
	return values[TURNS / 2];
}

void compare_with_twin(const struct rte_eth_fp_ops *original)
{
	static void *no_callbacks[1];
	struct rte_eth_fp_ops *twin = &rte_eth_fp_ops[TWIN_PORT], unused = *twin;
	double bare_ns[TURNS], added_ns[TURNS];

	*twin = *original;
	twin->rxq.clbk = twin->txq.clbk = no_callbacks;

	uint64_t polls = (uint64_t)(TURN_NS / time_poll_ns(TWIN_PORT, TRIAL_POLLS)) + 1;

	for (int turn = 0; turn < TURNS; turn++) {
		/* The first few polls of each turn would time the change from one to the other. */
		time_poll_ns(TWIN_PORT, WARMING_POLLS);
		bare_ns[turn] = time_poll_ns(TWIN_PORT, polls);
		time_poll_ns(0, WARMING_POLLS);
		added_ns[turn] = time_poll_ns(0, polls) - bare_ns[turn];
	}
	*twin = unused;
	printf("{\"bare_ns\": %f, \"added_ns\": %f}\n", median(bare_ns), median(added_ns));
}
