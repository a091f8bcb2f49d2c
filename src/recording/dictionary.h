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

struct numbered_frame {
	struct frame frame;    /* zeroed where a chunk was lost */
	uint32_t id, function; /* in the store, or 0 until asked for; see store_function() */
};

struct numbered_stack {
	uint32_t id, function;	/* likewise */
	uint32_t caller, frame; /* their numbers */
	uint32_t depth;		/* 0 where a chunk was lost */
};

/* What is asked for goes into the store, and outlasts it. Most readings ask for little. */
struct dictionary_reader {
	struct stack_store *store;
	ARRAY(const char *) strings; /* by number less one; zeroed where a chunk was lost */
	ARRAY(struct numbered_frame) frames;
	ARRAY(struct numbered_stack) stacks;
	ARRAY(struct numbered_stack *) chain;
};

void dictionary_load(struct dictionary_reader *dictionary, struct wire content);
void dictionary_forget(struct dictionary_reader *dictionary);

/* The store's id of a stack, and of the function in which it ends. What is missing has id 0. */
uint32_t dictionary_stack(struct dictionary_reader *dictionary, uint64_t number);
uint32_t dictionary_function(struct dictionary_reader *dictionary, uint64_t number);
