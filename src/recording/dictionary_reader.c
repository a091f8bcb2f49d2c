#include "recording/dictionary.h"

static const char *string_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (!number)
		return "";
	if (number > dictionary->strings.count)
		return DAMAGED_NAME;
	return dictionary->strings.items[number - 1] ?: DAMAGED_NAME;
}

static size_t take_gap(struct wire *in, size_t defined)
{
	uint64_t count = wire_take_number(in);

	return count > defined && count <= DICTIONARY_MAX_NUMBER ? count - defined : 0;
}

static void load_numbering(struct dictionary_reader *dictionary, struct wire *in)
{
	size_t strings = take_gap(in, dictionary->strings.count);
	size_t frames = take_gap(in, dictionary->frames.count);
	size_t stacks = take_gap(in, dictionary->stacks.count);

	(void)array_extend(&dictionary->strings, strings);
	(void)array_extend(&dictionary->frames, frames);
	(void)array_extend(&dictionary->stacks, stacks);
}

static void load_frame(struct dictionary_reader *dictionary, struct wire *in)
{
	struct frame frame = { 0 };

	frame.module = string_at(dictionary, wire_take_number(in));
	frame.build_id = string_at(dictionary, wire_take_number(in));
	frame.flags = wire_take_number(in);
	frame.file = string_at(dictionary, wire_take_number(in));
	frame.function = string_at(dictionary, wire_take_number(in));
	frame.line = wire_take_number(in);
	frame.offset = wire_take_number(in);
	frame.bias = wire_take_number(in);
	array_push(&dictionary->frames)->frame = frame;
}

/* NULL if it is missing. */
static struct numbered_stack *stack_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (number - 1 >= dictionary->stacks.count || !dictionary->stacks.items[number - 1].depth)
		return NULL;
	return &dictionary->stacks.items[number - 1];
}

static void load_calls(struct dictionary_reader *dictionary, struct wire *in)
{
	uint64_t number = wire_take_number(in);
	const struct numbered_stack *above = stack_at(dictionary, number);
	/* A caller that is missing stands as one call, which says so. */
	uint32_t caller = above ? number : 0, depth = above ? above->depth : number != 0;

	while (wire_left(in) && dictionary->stacks.count < DICTIONARY_MAX_NUMBER) {
		uint64_t frame = wire_take_number(in);

		/* Whoever walks stacks may recurse: at the limit, a frame replaces its caller. */
		if (depth == STACK_MAX_DEPTH) {
			caller = dictionary->stacks.items[caller - 1].caller;
			depth--;
		}
		*array_push(&dictionary->stacks) = (struct numbered_stack){
			.caller = caller,
			.frame = frame <= dictionary->frames.count ? frame : 0,
			.depth = ++depth,
		};
		caller = dictionary->stacks.count;
	}
}

static struct numbered_frame *stored_frame(struct dictionary_reader *dictionary, uint32_t number)
{
	struct numbered_frame *known = number ? &dictionary->frames.items[number - 1] : NULL;

	if (!known || !known->frame.function)
		return NULL;
	known->id = known->id ?: store_frame(dictionary->store, known->frame);
	return known;
}

uint32_t dictionary_stack(struct dictionary_reader *dictionary, uint64_t number)
{
	struct numbered_stack *stack = stack_at(dictionary, number);

	for (; stack && !stack->id; stack = stack_at(dictionary, stack->caller))
		*array_push(&dictionary->chain) = stack;

	uint32_t id = stack ? stack->id : 0;
	while (dictionary->chain.count) {
		stack = dictionary->chain.items[--dictionary->chain.count];

		const struct numbered_frame *frame = stored_frame(dictionary, stack->frame);
		uint32_t frame_id = frame ? frame->id : 0;

		id = stack->id = stack->depth > 1 ? store_call(dictionary->store, id, frame_id)
						  : store_outermost(dictionary->store, frame_id);
	}
	return id;
}

uint32_t dictionary_function(struct dictionary_reader *dictionary, uint64_t number)
{
	struct numbered_stack *stack = stack_at(dictionary, number);

	if (!stack || stack->function)
		return stack ? stack->function : 0;

	struct numbered_frame *frame = stored_frame(dictionary, stack->frame);
	if (!frame)
		return 0;
	frame->function = frame->function ?: store_function(dictionary->store, frame->id);
	return stack->function = frame->function;
}

void dictionary_forget(struct dictionary_reader *dictionary)
{
	array_free(&dictionary->strings);
	array_free(&dictionary->frames);
	array_free(&dictionary->stacks);
	array_free(&dictionary->chain);
}

void dictionary_load(struct dictionary_reader *dictionary, struct wire content)
{
	struct wire body;
	uint64_t type;

	while (wire_take_entry(&content, &type, &body)) {
		if (type == DICTIONARY_NUMBERING)
			load_numbering(dictionary, &body);
		else if (type == DICTIONARY_STRING)
			*array_push(&dictionary->strings) =
				store_string(dictionary->store, wire_take_string(&body));
		else if (type == DICTIONARY_FRAME)
			load_frame(dictionary, &body);
		else if (type == DICTIONARY_CALLS)
			load_calls(dictionary, &body);
	}
}
