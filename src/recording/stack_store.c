#include "recording/stack_store.h"

#include "base/hash.h"
#include "base/text.h"

static const struct frame damaged_frame = {
	.function = DAMAGED_NAME, .module = "", .build_id = "", .file = ""
};
static const struct stack damaged_stack = { .frame = &damaged_frame };

const char *store_string(struct stack_store *store, const char *text)
{
	size_t number = numbering_of(&store->string_numbers, hash_bytes(text, strlen(text)));

	if (number == store->strings.count) {
		char *valid = text_valid(text);

		*array_push(&store->strings) = arena_string(&store->arena, valid);
		free(valid);
	}
	return store->strings.items[number];
}

static uint64_t key_of_frame(const struct frame *frame)
{
	return hash_bytes(frame, offsetof(struct frame, id));
}

void store_expect_frame(const struct stack_store *store, const struct frame *frame)
{
	numbering_expect(&store->frame_numbers, key_of_frame(frame));
}

uint32_t store_frame(struct stack_store *store, struct frame frame)
{
	frame.id = numbering_of(&store->frame_numbers, key_of_frame(&frame)) + 1;
	if (frame.id > store->frames.count)
		*array_push(&store->frames) =
			memcpy(arena_alloc(&store->arena, sizeof(frame)), &frame, sizeof(frame));
	return frame.id;
}

static const struct frame *frame_at(const struct stack_store *store, uint32_t id)
{
	return id ? store->frames.items[id - 1] : &damaged_frame;
}

const struct stack *store_stack(const struct stack_store *store, uint32_t id)
{
	return id ? store->stacks.items[id - 1] : &damaged_stack;
}

static uint64_t key_of_call(uint32_t caller, uint32_t frame)
{
	return (uint64_t)caller << 32 | frame;
}

void store_expect_call(const struct stack_store *store, uint32_t caller, uint32_t frame)
{
	numbering_expect(&store->stack_numbers, key_of_call(caller, frame));
}

uint32_t store_call(struct stack_store *store, uint32_t caller, uint32_t frame)
{
	uint32_t id = numbering_of(&store->stack_numbers, key_of_call(caller, frame)) + 1;

	if (id > store->stacks.count) {
		struct stack *stack = arena_alloc(&store->arena, sizeof(*stack));

		*stack = (struct stack){ caller == STORE_NO_CALLER ? NULL
								   : store_stack(store, caller),
					 frame_at(store, frame), id };
		*array_push(&store->stacks) = stack;
	}
	return id;
}

uint32_t store_function(struct stack_store *store, uint32_t frame)
{
	uint32_t *known = array_slot(&store->functions, frame - 1);
	if (!*known) {
		struct frame whole = *frame_at(store, frame);

		whole.file = "";
		whole.offset = whole.line = 0;
		*known = store_call(store, STORE_NO_CALLER, store_frame(store, whole));
	}
	return *known;
}

void store_free(struct stack_store *store)
{
	numbering_free(&store->string_numbers);
	numbering_free(&store->frame_numbers);
	numbering_free(&store->stack_numbers);
	array_free(&store->strings);
	array_free(&store->frames);
	array_free(&store->stacks);
	array_free(&store->functions);
	arena_free(&store->arena);
}
