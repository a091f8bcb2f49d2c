/*
 * The strings, frames and stacks that have been read, each kept once however many dictionaries
 * define it. Zeroed, it is empty. Nothing in it moves or goes before it is freed.
 */
#pragma once

#include "base/array.h"
#include "base/numbering.h"
#include "recording/stack.h"

#define DAMAGED_NAME "[damaged]"

struct stack_store {
	struct numbering string_numbers, frame_numbers, stack_numbers;
	ARRAY(const char *) strings;
	ARRAY(const struct frame *) frames; /* by id less one, as the next two are */
	ARRAY(const struct stack *) stacks;
	ARRAY(uint32_t) functions; /* of frames; 0 until it is asked for */
	struct arena arena;
};

/* Replaces what is not UTF-8. */
const char *store_string(struct stack_store *store, const char *text);

/* These take and give ids. Id 0 is a frame, and a stack, that says it was damaged. */
#define STORE_NO_CALLER UINT32_MAX
uint32_t store_frame(struct stack_store *store, struct frame frame); /* of stored strings */
uint32_t store_call(struct stack_store *store, uint32_t caller, uint32_t frame);
/* A stack that stands for all of the frame's function. */
uint32_t store_function(struct stack_store *store, uint32_t frame);

/* The tables outgrow the caches. These fetch what the above will soon look up. */
void store_expect_frame(const struct stack_store *store, const struct frame *frame);
void store_expect_call(const struct stack_store *store, uint32_t caller, uint32_t frame);

const struct stack *store_stack(const struct stack_store *store, uint32_t id);

void store_free(struct stack_store *store);
