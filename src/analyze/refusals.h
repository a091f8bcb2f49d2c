/* What a program does with the packets that a DPDK driver refuses. */
#pragma once

#include "analyze/dpdk.h"

enum tx_habit {
	TX_UNTOLD,
	TX_DROPS,
	TX_RETRIES,
	TX_GIVES_UP, /* retries, but not for ever */
};

/* Decides, where its totals allow, the fate of the thread's refused packets that is still untold.
 */
void refusals_settle(struct dpdk *dpdk, const struct poller *poller);

enum tx_habit tx_habit(const struct tx_counts *counts);

/* As the JSON report spells it; NULL for TX_UNTOLD. */
const char *tx_habit_name(enum tx_habit habit);
