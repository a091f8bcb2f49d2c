/*
 * A segment's dictionary: the strings, frames and stacks that its events refer to by number.
 * Each kind is numbered from 1 in the order defined. Every chunk opens by saying which numbers
 * come next, so a lost chunk costs only what it defined.
 */
#pragma once

#include "base/table.h"
#include "recording/stack.h"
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

struct numbered_stack {
	const struct stack *stack;
	uint32_t depth;
};

struct dictionary_reader {
	ARRAY(const char *) strings; /* by number less one; NULL where a chunk was lost */
	ARRAY(const struct frame *) frames;
	ARRAY(struct numbered_stack) stacks;

	/* These outlast a segment, so that ids and pointers hold for the whole recording. */
	struct arena arena;
	uint64_t frame_ids, stack_ids;
};

void dictionary_begin_segment(struct dictionary_reader *dictionary);
void dictionary_load(struct dictionary_reader *dictionary, struct wire content);

/* Never NULL: what is missing comes back as a frame that says so. */
const struct stack *dictionary_stack(const struct dictionary_reader *dictionary, uint64_t number);
void dictionary_reader_free(struct dictionary_reader *dictionary);
