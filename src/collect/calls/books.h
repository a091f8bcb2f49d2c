/* The inside of a ledger, which ledger.c and outliers.c share. */
#pragma once

#include "collect/calls/account.h"
#include "collect/calls/callers.h"
#include "collect/calls/ledger.h"
#include "collect/calls/timebase.h"
#include "collect/tids.h"

/* By then a tally's own threshold has climbed to any function's height. */
#define WARM_UP_CALLS 300

struct ledger_function {
	uint64_t id;
	uint64_t calls;
	uint64_t *durations; /* of all threads, from the first call on */
	uint64_t first_seen_ns;
	/* What the threshold should have been from the start. 0 until enough is known to say. */
	uint64_t hindsight_ticks;
};

struct ledger_callee {
	char *name; /* NULL once dismissed */
	bool is_syscall;
};

struct outlier {
	struct call_entry entry;
	struct account *account;
	double times_threshold;
};

typedef ARRAY(struct outlier) outlier_list;

struct ledger {
	struct collection *collection;
	struct ledger_spec spec;
	struct timebase timebase;
	struct tids tids;
	struct callers *callers;
	uint64_t margin_ticks;
	uint64_t ticked_ns;

	ARRAY(struct ledger_function) functions; /* these two by number, less one */
	ARRAY(struct ledger_callee) callees;
	struct account *accounts[CALL_TALLIES]; /* by their tallies' numbers */

	outlier_list outliers;	 /* read from the ring, and yet to be judged */
	uint64_t allowance_used; /* by those kept whole lately */
};

static inline struct ledger_function *ledger_function(const struct ledger *ledger, uint64_t key)
{
	size_t index = (size_t)call_key_function(key) - 1;

	return index < ledger->functions.count ? &ledger->functions.items[index] : NULL;
}

/* The three steps of a tick. The tallies are read after the first, so they include its calls. */
void outliers_read(struct ledger *ledger);
void outliers_announce(struct ledger *ledger);
void outliers_put(struct ledger *ledger, uint64_t now_ns);
