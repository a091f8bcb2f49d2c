#include "recording/dictionary.h"

#include "base/text.h"

#define DAMAGED_NAME "[damaged]"

/* They take id 0. */
static const struct frame damaged_frame = {
	.function = DAMAGED_NAME, .module = "", .build_id = "", .file = ""
};
static const struct stack damaged_stack = { .frame = &damaged_frame };

static const char *string_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (!number)
		return "";
	if (number > dictionary->strings.count)
		return DAMAGED_NAME;
	return dictionary->strings.items[number - 1] ?: DAMAGED_NAME;
}

static const struct frame *frame_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (number - 1 >= dictionary->frames.count)
		return &damaged_frame;
	return dictionary->frames.items[number - 1] ?: &damaged_frame;
}

static struct numbered_stack stack_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (number - 1 < dictionary->stacks.count && dictionary->stacks.items[number - 1].stack)
		return dictionary->stacks.items[number - 1];
	return (struct numbered_stack){ &damaged_stack, 1 };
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

static void load_string(struct dictionary_reader *dictionary, struct wire *in)
{
	char *text = text_valid(wire_take_string(in));

	*array_push(&dictionary->strings) = arena_string(&dictionary->arena, text);
	free(text);
}

static void load_frame(struct dictionary_reader *dictionary, struct wire *in)
{
	struct frame *frame = arena_alloc(&dictionary->arena, sizeof(*frame));

	frame->module = string_at(dictionary, wire_take_number(in));
	frame->build_id = string_at(dictionary, wire_take_number(in));
	frame->flags = wire_take_number(in);
	frame->file = string_at(dictionary, wire_take_number(in));
	frame->function = string_at(dictionary, wire_take_number(in));
	frame->line = wire_take_number(in);
	frame->offset = wire_take_number(in);
	frame->bias = wire_take_number(in);
	frame->id = ++dictionary->frame_ids;
	*array_push(&dictionary->frames) = frame;
}

static void load_calls(struct dictionary_reader *dictionary, struct wire *in)
{
	uint64_t number = wire_take_number(in);
	struct numbered_stack call =
		number ? stack_at(dictionary, number) : (struct numbered_stack){ 0 };

	while (wire_left(in) && dictionary->stacks.count < DICTIONARY_MAX_NUMBER) {
		struct stack *stack = arena_alloc(&dictionary->arena, sizeof(*stack));

		/* Whoever walks stacks may recurse: at the limit, a frame replaces its caller. */
		if (call.depth == STACK_MAX_DEPTH)
			call = (struct numbered_stack){ call.stack->caller, call.depth - 1 };
		stack->caller = call.stack;
		stack->frame = frame_at(dictionary, wire_take_number(in));
		stack->id = ++dictionary->stack_ids;
		call = (struct numbered_stack){ stack, call.depth + 1 };
		*array_push(&dictionary->stacks) = call;
	}
}

void dictionary_begin_segment(struct dictionary_reader *dictionary)
{
	array_free(&dictionary->strings);
	array_free(&dictionary->frames);
	array_free(&dictionary->stacks);
}

void dictionary_load(struct dictionary_reader *dictionary, struct wire content)
{
	struct wire body;
	uint64_t type;

	while (wire_take_entry(&content, &type, &body)) {
		if (type == DICTIONARY_NUMBERING)
			load_numbering(dictionary, &body);
		else if (type == DICTIONARY_STRING)
			load_string(dictionary, &body);
		else if (type == DICTIONARY_FRAME)
			load_frame(dictionary, &body);
		else if (type == DICTIONARY_CALLS)
			load_calls(dictionary, &body);
	}
}

const struct stack *dictionary_stack(const struct dictionary_reader *dictionary, uint64_t number)
{
	return stack_at(dictionary, number).stack;
}

void dictionary_reader_free(struct dictionary_reader *dictionary)
{
	dictionary_begin_segment(dictionary);
	arena_free(&dictionary->arena);
}
