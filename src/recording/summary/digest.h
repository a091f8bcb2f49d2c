/* All of some time's events but its ticks: stacks as totals, incidents, and the rest whole. */
#pragma once

#include "recording/entry.h"
#include "recording/summary/incidents.h"

struct kept_total {
	uint32_t kind : 3, who : 29;
	uint32_t stack; /* its id in the store */
	uint64_t count, truncated, amount;
};

#define PENDING_TOTALS 64

/* Zeroed, it is empty and takes every thread. */
struct digest {
	thread_test *wants;
	void *context;
	enum sample_detail detail; /* with only counts, the stack of samples is 0 */

	struct numbering numbers;
	ARRAY(struct kept_total) totals; /* whole only after digest_settle() */
	struct kept_total pending[PENDING_TOTALS];
	size_t pending_count;
	struct kept_total latest[TOTAL_KINDS]; /* of each kind, while more of the same comes */
	struct incidents incidents;
	ARRAY(struct record) whole;
};

/* Whether digest_add() takes an event of this type. */
bool digest_take_type(uint64_t type);

void digest_add(struct digest *digest, struct decoder *decoder, const struct entry *entry);

/* These take what another gave. */
void digest_add_total(struct digest *digest, struct kept_total more);
void digest_add_record(struct digest *digest, const struct record *record);

void digest_settle(struct digest *digest);

/* Visit and free the records that are kept whole, or those and the incidents. visit may be NULL. */
void digest_drain_whole(struct digest *digest, record_visitor *visit, void *context);
void digest_drain_records(struct digest *digest, record_visitor *visit, void *context);

void digest_free(struct digest *digest);
