#include "analyze/refusals.h"

#include <sys/param.h>

/* Shares of the refused packets. A freed mbuf that comes straight back can pass for a retry. */
#define TOLD_PCT 50
#define STRAY_RETRIES_PCT 10
#define BALANCE_PCT 5
/* A burst or two is always on its way when the counts are read. */
#define LEAST_UNTOLD_PACKETS 1000

static uint64_t untold_packets(const struct tx_counts *counts)
{
	uint64_t refused = tx_refused_packets(counts);

	return refused - MIN(refused, counts->retried_packets + counts->abandoned_packets);
}

/*
 * The probe cannot tell the fate of a packet that is refused alone. But a thread that forwards
 * sends or drops as many as it receives, and that balances only one way.
 */
void refusals_settle(struct dpdk *dpdk, const struct poller *poller)
{
	double unaccounted = (double)poller->counts.packets, untold = 0;

	array_each(queue, &dpdk->tx_queues) {
		const struct tx_counts *counts = &(*queue)->counts;

		if ((*queue)->id.tid != poller->thread->tid)
			continue;
		unaccounted -= (double)counts->accepted_packets + (double)counts->abandoned_packets;
		untold += (double)untold_packets(counts);
	}

	if (untold < LEAST_UNTOLD_PACKETS)
		return;

	bool retried = percent(fabs(unaccounted), untold) <= BALANCE_PCT;

	if (!retried && !(percent(fabs(unaccounted - untold), untold) <= BALANCE_PCT))
		return;
	array_each(queue, &dpdk->tx_queues) {
		struct tx_counts *counts = &(*queue)->counts;
		uint64_t packets = untold_packets(counts);

		if ((*queue)->id.tid == poller->thread->tid)
			*(retried ? &counts->retried_packets : &counts->abandoned_packets) +=
				packets;
	}
}

enum tx_habit tx_habit(const struct tx_counts *counts)
{
	double retried = counts->retried_packets, abandoned = counts->abandoned_packets;

	if (!(percent(retried + abandoned, tx_refused_packets(counts)) >= TOLD_PCT))
		return TX_UNTOLD;
	if (percent(retried, retried + abandoned) < STRAY_RETRIES_PCT)
		return TX_DROPS;
	return abandoned ? TX_GIVES_UP : TX_RETRIES;
}

const char *tx_habit_name(enum tx_habit habit)
{
	static const char *const names[] = {
		[TX_DROPS] = "drops", [TX_RETRIES] = "retries", [TX_GIVES_UP] = "retries-then-drops"
	};

	return names[habit];
}
