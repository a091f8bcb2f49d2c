/*
 * Records of ticks, merged over a longer time by the rules in schema.c. Two merge only if every
 * judgement that is made of single ticks says the same of both, so it says that of their sum too.
 */
#pragma once

#include "base/table.h"
#include "recording/entry.h"
#include "recording/reader.h"

/* Zeroed, it is empty. */
struct ticks {
	ARRAY(struct record) records;
	struct table latest; /* one more than the index of each key's */
	byte_buffer key;     /* scratch, as the next is */
	ARRAY(uint64_t) numbers;
};

/* Whether ticks_add() takes it. */
bool ticks_take_type(uint64_t type);

/* It may be a merged one. A slow call is counted as one that was dropped. */
void ticks_add(struct ticks *ticks, const struct record *record);

/* Takes back that count, of a slow call that will be visited whole. */
void ticks_keep_slow_call(struct ticks *ticks, const struct record *call);

/* Visits the records in order of time, and frees them. The visitor may be NULL. */
void ticks_drain(struct ticks *ticks, record_visitor *visit, void *context);
