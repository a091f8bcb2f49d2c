/*
 * A segment's dictionary: the strings, frames and stacks that its events refer to by number.
 * Each kind is numbered from 1 in the order defined. Every chunk opens by saying which numbers
 * come next, so a lost chunk costs only what it defined.
 */
#pragma once

#include "base/table.h"
#include "recording/stack_store.h"
#include "recording/wire.h"

enum dictionary_entry {
	DICTIONARY_NUMBERING = 0,
	DICTIONARY_STRING = 1,
	DICTIONARY_FRAME = 2,
	DICTIONARY_CALLS = 3, /* a chain of stacks, each called by the one before */
};

/* Several times what the writer puts in a segment. A forged count claims no more memory. */
#define DICTIONARY_MAX_NUMBER ((size_t)1 << 20)
#define STACK_MAX_DEPTH 8192

struct dictionary_writer {
	struct table strings, frames, stacks; /* from a hash of the content to the number */
	ARRAY(const struct stack *) chain;
};

/* Returns the stack's number, 0 for NULL, and appends to out whatever is new about it. */
uint64_t dictionary_define(struct dictionary_writer *dictionary, const struct stack *stack,
			   byte_buffer *out);
size_t dictionary_size(const struct dictionary_writer *dictionary);
void dictionary_writer_free(struct dictionary_writer *dictionary);

/* The store's ids of a frame or a stack, and of the function in which it ends. */
struct stored {
	uint32_t id, function;
};

/* What it defines goes into the store, and outlasts it. */
struct dictionary_reader {
	struct stack_store *store;
	/* By number less one, and zeroed where a chunk was lost. */
	ARRAY(const char *) strings;
	ARRAY(struct stored) frames, stacks;
	ARRAY(uint16_t) depths; /* of the stacks */
};

void dictionary_load(struct dictionary_reader *dictionary, struct wire content);
void dictionary_forget(struct dictionary_reader *dictionary);

/* One that is missing has the ids 0. */
static inline struct stored dictionary_stack(const struct dictionary_reader *dictionary,
					     uint64_t number)
{
	return number - 1 < dictionary->stacks.count ? dictionary->stacks.items[number - 1]
						     : (struct stored){ 0 };
}
