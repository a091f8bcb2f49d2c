/* All of some time's events but its ticks: stacks as totals, incidents, and the rest whole. */
#pragma once

#include "recording/entry.h"
#include "recording/summary/incidents.h"
#include "recording/summary/totals.h"

/* Zeroed, it is empty and takes every thread. */
struct digest {
	thread_test *wants;
	void *context;
	enum sample_detail detail; /* with only counts, the stack of samples is 0 */

	struct totals totals;
	struct incidents incidents;
	ARRAY(struct record) whole;
};

/* Whether it takes an event of this type. */
bool digest_take_type(uint64_t type);

static inline bool digest_wants(const struct digest *digest, uint64_t tid)
{
	return !digest->wants || digest->wants(digest->context, tid);
}

/* Any but a sample, which samples.h adds. */
void digest_add(struct digest *digest, const struct record *record);

/* Visit and free the records that are kept whole, or those and the incidents. visit may be NULL. */
void digest_drain_whole(struct digest *digest, record_visitor *visit, void *context);
void digest_drain_records(struct digest *digest, record_visitor *visit, void *context);

void digest_free(struct digest *digest);
