#include "recording/dictionary.h"

#define WAITING 64

struct call {
	uint64_t caller, frame; /* their numbers */
};

/* Definitions wait to be stored, so that the look-ups of several overlap. */
struct loading {
	struct dictionary_reader *dictionary;
	struct frame frames[WAITING];
	struct call calls[WAITING];
	size_t frame_count, call_count;
};

static const char *string_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (!number)
		return "";
	if (number > dictionary->strings.count)
		return DAMAGED_NAME;
	return dictionary->strings.items[number - 1] ?: DAMAGED_NAME;
}

static struct stored frame_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	return number - 1 < dictionary->frames.count ? dictionary->frames.items[number - 1]
						     : (struct stored){ 0 };
}

static uint32_t caller_of(const struct dictionary_reader *dictionary, struct call call)
{
	return call.caller ? dictionary_stack(dictionary, call.caller).id : STORE_NO_CALLER;
}

static void define_call(struct dictionary_reader *dictionary, struct call call)
{
	struct stored frame = frame_at(dictionary, call.frame);
	uint32_t caller = caller_of(dictionary, call);
	/* A caller that is missing stands as one call, which says so. */
	unsigned depth =
		call.caller && caller ? dictionary->depths.items[call.caller - 1] : !caller;

	/* Whoever walks stacks may recurse: at the limit, a frame replaces its caller. */
	if (depth == STACK_MAX_DEPTH) {
		caller = store_stack(dictionary->store, caller)->caller->id;
		depth--;
	}
	*array_push(&dictionary->depths) = depth + 1;
	*array_push(&dictionary->stacks) =
		(struct stored){ store_call(dictionary->store, caller, frame.id), frame.function };
}

static void define_waiting(struct loading *loading)
{
	struct dictionary_reader *dictionary = loading->dictionary;
	struct stack_store *store = dictionary->store;

	for (size_t i = 0; i < loading->frame_count; i++) {
		uint32_t id = store_frame(store, loading->frames[i]);

		*array_push(&dictionary->frames) = (struct stored){ id, store_function(store, id) };
	}
	for (size_t i = 0; i < loading->call_count; i++)
		store_expect_call(store, caller_of(dictionary, loading->calls[i]),
				  frame_at(dictionary, loading->calls[i].frame).id);
	for (size_t i = 0; i < loading->call_count; i++)
		define_call(dictionary, loading->calls[i]);
	loading->frame_count = loading->call_count = 0;
}

static size_t take_gap(struct wire *in, size_t defined)
{
	uint64_t count = wire_take_number(in);

	return count > defined && count <= DICTIONARY_MAX_NUMBER ? count - defined : 0;
}

static void load_numbering(struct loading *loading, struct wire *in)
{
	struct dictionary_reader *dictionary = loading->dictionary;

	define_waiting(loading);

	size_t strings = take_gap(in, dictionary->strings.count);
	size_t frames = take_gap(in, dictionary->frames.count);
	size_t stacks = take_gap(in, dictionary->stacks.count);

	(void)array_extend(&dictionary->strings, strings);
	(void)array_extend(&dictionary->frames, frames);
	(void)array_extend(&dictionary->stacks, stacks);
	(void)array_extend(&dictionary->depths, stacks);
}

static void load_frame(struct loading *loading, struct wire *in)
{
	const struct dictionary_reader *dictionary = loading->dictionary;
	struct frame *frame = &loading->frames[loading->frame_count++];

	frame->module = string_at(dictionary, wire_take_number(in));
	frame->build_id = string_at(dictionary, wire_take_number(in));
	frame->flags = wire_take_number(in);
	frame->file = string_at(dictionary, wire_take_number(in));
	frame->function = string_at(dictionary, wire_take_number(in));
	frame->line = wire_take_number(in);
	frame->offset = wire_take_number(in);
	frame->bias = wire_take_number(in);
	store_expect_frame(dictionary->store, frame);
	if (loading->frame_count == WAITING)
		define_waiting(loading);
}

static size_t calls_so_far(const struct loading *loading)
{
	return loading->dictionary->stacks.count + loading->call_count;
}

static void load_calls(struct loading *loading, struct wire *in)
{
	uint64_t caller = wire_take_number(in);

	while (wire_left(in) && calls_so_far(loading) < DICTIONARY_MAX_NUMBER) {
		loading->calls[loading->call_count++] =
			(struct call){ caller, wire_take_number(in) };
		caller = calls_so_far(loading);
		if (loading->call_count == WAITING)
			define_waiting(loading);
	}
}

void dictionary_load(struct dictionary_reader *dictionary, struct wire content)
{
	struct loading loading = { .dictionary = dictionary };
	struct wire body;
	uint64_t type;

	while (wire_take_entry(&content, &type, &body)) {
		if (type == DICTIONARY_NUMBERING)
			load_numbering(&loading, &body);
		else if (type == DICTIONARY_STRING)
			*array_push(&dictionary->strings) =
				store_string(dictionary->store, wire_take_string(&body));
		else if (type == DICTIONARY_FRAME &&
			 dictionary->frames.count < DICTIONARY_MAX_NUMBER)
			load_frame(&loading, &body);
		else if (type == DICTIONARY_CALLS)
			load_calls(&loading, &body);
	}
	define_waiting(&loading);
}

void dictionary_forget(struct dictionary_reader *dictionary)
{
	array_free(&dictionary->strings);
	array_free(&dictionary->frames);
	array_free(&dictionary->stacks);
	array_free(&dictionary->depths);
}
