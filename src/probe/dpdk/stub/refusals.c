/*
 * What a program does with the packets that the driver refuses shows in its next call on that
 * queue: they lead the burst again, or they are gone. A refusal sends that one call here, so calls
 * that are accepted whole pay nothing for it. No packet is read, only the caller's array.
 */
#include "probe/dpdk/stub/stub.h"

void whystall_note_refusal(struct dpdk_counter *counter, void **packets, uint16_t offered,
			   uint16_t accepted)
{
	struct dpdk_refusal *refusal = &counter->refusal;

	refusal->count = offered - accepted;
	refusal->place = packets + accepted;
	refusal->first = packets[accepted];
	refusal->last = packets[offered - 1];
	refusal->is_mid_burst |= accepted > 0;
	counter->totals.refused_packets += refusal->count;
	counter->tx_pass = NO_TX_PASS;
}

/*
 * A pool hands out the last mbuf freed first. So several that were freed come back reversed, but a
 * single one looks like a retry, unless it is offered from the middle of the array where it lay.
 */
void whystall_judge_refusal(struct dpdk_counter *counter, void **packets, uint16_t count)
{
	struct dpdk_refusal *refusal = &counter->refusal;
	uint16_t refused = refusal->count;

	if (!count)
		return;
	refusal->count = 0;
	refusal->is_mid_burst &= packets == refusal->place;
	counter->tx_pass = counter->tid;
	if (!refused)
		return;
	if (packets[0] != refusal->first ||
	    (count >= refused && packets[refused - 1] != refusal->last))
		counter->totals.abandoned_packets += refused;
	else if (refused > 1 || refusal->is_mid_burst)
		counter->totals.retried_packets += count < refused ? count : refused;
}
