#include "recording/stack_store.h"

#include "base/hash.h"
#include "base/text.h"

#define NO_CALLER UINT32_MAX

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

uint32_t store_frame(struct stack_store *store, struct frame frame)
{
	frame.id = 0;
	frame.id = numbering_of(&store->frame_numbers, hash_bytes(&frame, sizeof(frame))) + 1;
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

uint32_t store_call(struct stack_store *store, uint32_t caller, uint32_t frame)
{
	uint32_t id = numbering_of(&store->stack_numbers, (uint64_t)caller << 32 | frame) + 1;

	if (id > store->stacks.count) {
		struct stack *stack = arena_alloc(&store->arena, sizeof(*stack));

		*stack = (struct stack){ caller == NO_CALLER ? NULL : store_stack(store, caller),
					 frame_at(store, frame), id };
		*array_push(&store->stacks) = stack;
	}
	return id;
}

uint32_t store_outermost(struct stack_store *store, uint32_t frame)
{
	return store_call(store, NO_CALLER, frame);
}

uint32_t store_function(struct stack_store *store, uint32_t frame)
{
	uint32_t *known = array_slot(&store->functions, frame - 1);
	if (!*known) {
		struct frame whole = *frame_at(store, frame);

		whole.file = "";
		whole.offset = whole.line = 0;
		*known = store_outermost(store, store_frame(store, whole));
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
